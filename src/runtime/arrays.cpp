// CUDA arrays, which here are plain rows, and the textures and surfaces over them.
#include <algorithm>

#include "runtime/runtime.hpp"

using namespace wavecast::runtime;

struct cudaArray {
  cudaChannelFormatDesc format;
  cudaExtent extent;  // In texels, with 0 for an axis that it lacks.
  unsigned flags;
  void* data;

  size_t texel_bytes() const {
    return static_cast<size_t>(format.x + format.y + format.z + format.w) / 8;
  }
  size_t row_bytes() const { return extent.width * texel_bytes(); }
  size_t slice_bytes() const { return row_bytes() * std::max<size_t>(extent.height, 1); }
  Rows from(size_t x_bytes, size_t y, size_t z = 0) const {
    return {static_cast<char*>(data) + z * slice_bytes() + y * row_bytes() + x_bytes, row_bytes(),
            slice_bytes()};
  }
};

namespace wavecast::runtime {
namespace {

Rows rows_from(cudaArray_const_t array, const cudaPitchedPtr& pointer, const cudaPos& at) {
  if (array != nullptr) return array->from(at.x * array->texel_bytes(), at.y, at.z);
  const size_t slice_bytes = pointer.pitch * pointer.ysize;
  return {static_cast<char*>(pointer.ptr) + at.z * slice_bytes + at.y * pointer.pitch + at.x,
          pointer.pitch, slice_bytes};
}

TextureFacts facts_of(const cudaArray& array, size_t row_pitch) {
  const cudaChannelFormatDesc& format = array.format;
  const auto side = [](size_t texels) {
    return static_cast<uint32_t>(std::max<size_t>(texels, 1));
  };
  TextureFacts facts{};
  facts.address = address_of(array.data);
  facts.row_pitch = row_pitch;
  facts.size = {side(array.extent.width), side(array.extent.height), side(array.extent.depth)};
  facts.axes = array.extent.depth > 0 ? 3 : array.extent.height > 0 ? 2 : 1;
  facts.channel_bytes = static_cast<uint8_t>(std::max(format.x / 8, 1));
  facts.channels = static_cast<uint8_t>(array.texel_bytes() / facts.channel_bytes);
  facts.kind = format.f == cudaChannelFormatKindFloat    ? TextureFacts::Kind::real
               : format.f == cudaChannelFormatKindSigned ? TextureFacts::Kind::signed_integer
                                                         : TextureFacts::Kind::unsigned_integer;
  return facts;
}

cudaError_t add_texture(unsigned long long* handle, const cudaResourceDesc& resource,
                        const cudaTextureDesc* sampling) {
  const auto& kinds = resource.res;
  TextureFacts facts{};
  if (resource.resType == cudaResourceTypeArray) {
    facts = facts_of(*kinds.array.array, kinds.array.array->row_bytes());
  } else if (resource.resType == cudaResourceTypePitch2D) {
    const auto& rows = kinds.pitch2D;
    facts = facts_of({rows.desc, {rows.width, rows.height, 0}, 0, rows.devPtr}, rows.pitchInBytes);
  } else if (resource.resType == cudaResourceTypeLinear) {
    cudaArray row = {kinds.linear.desc, {}, 0, kinds.linear.devPtr};
    row.extent.width = kinds.linear.sizeInBytes / std::max<size_t>(row.texel_bytes(), 1);
    facts = facts_of(row, 0);
    facts.edges.fill(cudaAddressModeBorder);
  }
  facts.is_surface = sampling == nullptr;
  if (sampling != nullptr)
    facts.reads_fractions = sampling->readMode == cudaReadModeNormalizedFloat;
  if (sampling != nullptr && resource.resType != cudaResourceTypeLinear) {
    for (size_t axis = 0; axis < facts.edges.size(); ++axis)
      facts.edges[axis] = static_cast<uint8_t>(sampling->addressMode[axis]);
    facts.interpolates = sampling->filterMode == cudaFilterModeLinear;
    facts.is_normalized = sampling->normalizedCoords != 0;
  }
  Reply reply = Call().ask(Request::add_texture, facts);
  *handle = reply.take<uint64_t>();
  return outcome(reply);
}

}  // namespace

Work copy_work(const cudaMemcpy3DParms& copy) {
  cudaArray_const_t array = copy.dstArray != nullptr ? copy.dstArray : copy.srcArray;
  cudaExtent extent = copy.extent;
  if (array != nullptr) extent.width *= array->texel_bytes();
  return copy_work(rows_from(copy.dstArray, copy.dstPtr, copy.dstPos),
                   rows_from(copy.srcArray, copy.srcPtr, copy.srcPos), extent);
}

}  // namespace wavecast::runtime

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  *array = new cudaArray{*format, extent, flags, nullptr};
  return cudaMalloc(&(*array)->data, (*array)->slice_bytes() * std::max<size_t>(extent.depth, 1));
}
cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}
cudaError_t cudaFreeArray(cudaArray_t array) {
  const std::unique_ptr<cudaArray> owned(array);
  return array == nullptr ? cudaSuccess : cudaFree(array->data);
}
cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return give(format, array->format);
}
cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  if (format != nullptr) *format = array->format;
  if (extent != nullptr) *extent = array->extent;
  if (flags != nullptr) *flags = array->flags;
  return cudaSuccess;
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return cudaMemcpy(const_cast<void*>(to->from(x, y).start), from, bytes, kind);
}
cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return cudaMemcpy(to, from->from(x, y).start, bytes, kind);
}
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t row_bytes, size_t rows, cudaMemcpyKind) {
  return submit_and_wait(copy_work(to->from(x, y), {from, pitch}, {row_bytes, rows, 1}));
}
cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t row_bytes, size_t rows, cudaMemcpyKind) {
  return submit_and_wait(copy_work({to, pitch}, from->from(x, y), {row_bytes, rows, 1}));
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t row_bytes, size_t rows, cudaMemcpyKind,
                                     cudaStream_t stream) {
  return submit(stream, copy_work(to->from(x, y), {from, pitch}, {row_bytes, rows, 1}));
}
cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t row_bytes, size_t rows, cudaMemcpyKind,
                                       cudaStream_t stream) {
  return submit(stream, copy_work({to, pitch}, from->from(x, y), {row_bytes, rows, 1}));
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc*) {
  return add_texture(texture, *resource, sampling);
}
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                    const cudaResourceDesc* resource) {
  return add_texture(surface, *resource, nullptr);
}
// Launches that have not been run yet may still use them.
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t) { return cudaSuccess; }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t) { return cudaSuccess; }
}
