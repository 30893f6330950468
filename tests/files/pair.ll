@lds = internal addrspace(3) global [3072 x float] undef
define amdgpu_kernel void @wide() #0 {
  call void asm sideeffect "", "~{v35},~{a31}"()
  store volatile float 0.0, ptr addrspace(3) @lds
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
