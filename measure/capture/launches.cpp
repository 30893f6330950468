// The driver's calls that load code and launch kernels.
#include "measure/capture/capture.hpp"

namespace wavecast::capture {
namespace {

// The runtime passes either a library's kernel or a module's function.
const Kernel& kernel_of(CUfunction function) {
  Capture& all = capture();
  const auto [known, is_new] = all.kernels.try_emplace(function);
  Kernel& kernel = known->second;
  if (!is_new) return kernel;
  auto* const of_library = reinterpret_cast<CUkernel>(function);
  if (cuKernelGetLibrary(&kernel.library, of_library) == CUDA_SUCCESS)
    cuKernelGetFunction(&function, of_library);
  const char* name = "";
  cuFuncGetName(&name, function);
  cuFuncGetModule(&kernel.module, function);
  for (auto other = all.code.begin();
       other != all.code.end() && kernel.library == nullptr && all.code.count(kernel.module) == 0;
       ++other) {
    CUkernel found = nullptr;
    auto* const library = static_cast<CUlibrary>(const_cast<void*>(other->first));
    if (all.libraries.count(library) > 0 &&
        cuLibraryGetKernel(&found, library, name) == CUDA_SUCCESS)
      kernel.library = library;
  }
  for (size_t offset = 0, bytes = 0;
       cuFuncGetParamInfo(function, kernel.parameters.size(), &offset, &bytes) == CUDA_SUCCESS;)
    kernel.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(bytes)});
  const void* owner =
      kernel.library != nullptr ? static_cast<const void*>(kernel.library) : kernel.module;
  if (all.module_numbers.count(owner) == 0)
    all.module_numbers[owner] = all.connection.add_module(all.code[owner]);
  KernelFacts facts{};
  cuFuncGetAttribute(&facts.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
  cuFuncGetAttribute(&facts.static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  kernel.number =
      ask(Request::find_kernel, all.module_numbers[owner], std::string_view(name), facts)
          .take<KernelFacts>()
          .kernel;
  return kernel;
}

// Arguments come one by one, or packed in `extra`.
Launch launch_of(CUfunction function, LaunchShape shape, void** arguments, void** extra,
                 bool is_in_graph) {
  const Kernel& kernel = kernel_of(function);
  const char* packed = nullptr;
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(extra[1]);
  }
  std::string bytes;
  for (size_t i = 0; i < kernel.parameters.size() && (arguments != nullptr || packed != nullptr);
       ++i) {
    const Parameter& parameter = kernel.parameters[i];
    bytes.resize(parameter.offset);
    bytes.append(
        arguments != nullptr ? static_cast<const char*>(arguments[i]) : packed + parameter.offset,
        parameter.bytes);
  }
  shape.kernel = kernel.number;
  shape.carveout_pct = capture().carveouts.count(function) > 0 ? capture().carveouts[function] : -1;
  return [&kernel, shape, bytes, is_in_graph](uint64_t stream) {
    capture().launching = &kernel;
    ask(Request::launch, stream, shape, is_in_graph, bytes);
  };
}

template <class Sizes>
LaunchShape shape_of(const Sizes& sizes, bool is_cooperative = false) {
  return {0,
          {sizes.gridDimX, sizes.gridDimY, sizes.gridDimZ},
          {sizes.blockDimX, sizes.blockDimY, sizes.blockDimZ},
          {},
          sizes.sharedMemBytes,
          -1,
          is_cooperative};
}

LaunchShape shape_with_attributes(const CUlaunchConfig& config) {
  LaunchShape shape = shape_of(config);
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    const CUlaunchAttributeValue& value = config.attrs[i].value;
    if (config.attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      shape.is_cooperative = value.cooperative != 0;
    if (config.attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  return shape;
}

void launch(CUstream stream, CUfunction function, const LaunchShape& shape, void** arguments,
            void** extra) {
  if (!is_capturing(stream))
    launch_of(function, shape, arguments, extra, false)(stream_number(stream));
}

// Its kernels are taken in the order in which they were added, in one stream.
void note_graph(CUgraphExec instance, CUgraph graph) {
  size_t count = 0;
  cuGraphGetNodes(graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  cuGraphGetNodes(graph, nodes.data(), &count);
  std::vector<Launch>& launches = capture().graphs[instance] = {};
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS kernel{};
    cuGraphNodeGetType(node, &type);
    if (type != CU_GRAPH_NODE_TYPE_KERNEL ||
        cuGraphKernelNodeGetParams(node, &kernel) != CUDA_SUCCESS)
      continue;
    launches.push_back(
        launch_of(kernel.func != nullptr ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern),
                  shape_of(kernel), kernel.kernelParams, kernel.extra, true));
  }
}

void note_code(const void* owner, const void* code) {
  capture().code[owner] = code;
  capture().module_numbers.erase(owner);
}

}  // namespace

Message answer(Reply& question) {
  if (question.status == Status::wants_variable) {
    const Kernel& kernel = *capture().launching;
    const std::string name(question.take_text());
    CUdeviceptr address = 0;
    size_t bytes = 0;
    kernel.library != nullptr ? cuLibraryGetGlobal(&address, &bytes, kernel.library, name.c_str())
                              : cuModuleGetGlobal(&address, &bytes, kernel.module, name.c_str());
    return Message::of(uint64_t{address});
  }
  const auto address = question.take<uint64_t>();
  std::string bytes(question.take<uint64_t>(), '\0');
  if (cuCtxSynchronize() != CUDA_SUCCESS ||
      cuMemcpyDtoH(bytes.data(), address, bytes.size()) != CUDA_SUCCESS)
    bytes.clear();
  return Message::of(bytes);
}

Handlers launch_handlers() {
  Handlers all;
  handle(
      all, "cuLaunchKernel", +[](const cuLaunchKernel_params& call) {
        launch(call.hStream, call.f, shape_of(call), call.kernelParams, call.extra);
      });
  handle(
      all, "cuLaunchCooperativeKernel", +[](const cuLaunchCooperativeKernel_params& call) {
        launch(call.hStream, call.f, shape_of(call, true), call.kernelParams, nullptr);
      });
  handle(
      all, "cuLaunchKernelEx", +[](const cuLaunchKernelEx_params& call) {
        launch(call.config->hStream, call.f, shape_with_attributes(*call.config), call.kernelParams,
               call.extra);
      });
  handle(
      all, "cuGraphLaunch", +[](const cuGraphLaunch_params& call) {
        for (const Launch& one : capture().graphs[call.hGraph]) one(stream_number(call.hStream));
      });
  return all;
}

Handlers code_handlers() {
  Handlers all;
  handle(
      all, "cuLibraryLoadData", +[](const cuLibraryLoadData_params& call) {
        capture().libraries.insert(*call.library);
        note_code(*call.library, call.code);
      });
  handle(
      all, "cuLibraryUnload",
      +[](const cuLibraryUnload_params& call) { capture().libraries.erase(call.library); });
  // The program may free this code at once, so it is sent now.
  for (const char* name : {"cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleLoadFatBinary"}) {
    handle(
        all, name, +[](const cuModuleLoadData_params& call) {
          note_code(*call.module, nullptr);
          capture().module_numbers[*call.module] = capture().connection.add_module(call.image);
        });
  }
  for (const char* name :
       {"cuGraphInstantiate", "cuGraphInstantiateWithFlags", "cuGraphInstantiateWithParams"})
    handle(
        all, name, +[](const cuGraphInstantiateWithFlags_params& call) {
          note_graph(*call.phGraphExec, call.hGraph);
        });
  handle(
      all, "cuGraphExecUpdate",
      +[](const cuGraphExecUpdate_v2_params& call) { note_graph(call.hGraphExec, call.hGraph); });
  handle(
      all, "cuFuncSetAttribute", +[](const cuFuncSetAttribute_params& call) {
        if (call.attrib == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
          capture().carveouts[call.hfunc] = call.value;
      });
  handle(
      all, "cuKernelSetAttribute", +[](const cuKernelSetAttribute_params& call) {
        if (call.attrib == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
          capture().carveouts[reinterpret_cast<CUfunction>(call.kernel)] = call.val;
      });
  return all;
}

}  // namespace wavecast::capture
