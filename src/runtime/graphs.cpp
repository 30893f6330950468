// Building graphs, and launching them as streams and events.
#include <algorithm>

#include "runtime/graph.hpp"

using namespace wavecast::runtime;

// NOLINTNEXTLINE(readability-identifier-naming): the toolkit's handle points to it.
struct CUgraphExec_st {
  std::vector<CUgraphNode_st> nodes;
  uint64_t first_handle = 0;  // Each node has one, for its event and for a branch that it starts.
};

namespace wavecast::runtime {
namespace {

std::vector<CUgraphNode_st> nodes_of(const CUgraph_st& graph) {
  std::vector<CUgraphNode_st> nodes;
  for (const auto& node : graph.nodes) nodes.push_back(*node);
  return nodes;
}

CUgraphExec_st instantiate(const CUgraph_st& graph) {
  const Call call;
  const uint64_t first_handle = call->next_handle;
  call->next_handle += graph.nodes.size() + 1;
  return {nodes_of(graph), first_handle};
}

// A node goes on in the stream of one that it follows, unless another has done so already.
class GraphRun {
 public:
  GraphRun(const CUgraphExec_st& graph, uint64_t stream)
      : graph_(graph), stream_(stream), start_(graph.nodes.size()), streams_(start_ + 1) {
    streams_[start_] = stream;
    last_in_[stream] = start_;
    call_.ask(Request::record_event, stream, handle_of(start_));
  }

  cudaError_t run() {
    for (size_t node = 0; node < start_; ++node) visit(node);
    for (const auto& [stream, last] : last_in_) await(stream_, last);
    return error_;
  }

 private:
  uint64_t handle_of(size_t node) const { return graph_.first_handle + node; }

  void await(uint64_t stream, size_t node) const {
    if (streams_[node] != stream) call_.ask(Request::await_event, stream, handle_of(node));
  }

  void visit(size_t node) {
    if (streams_[node]) return;
    uint64_t stream = streams_[node].emplace(handle_of(node));
    const CUgraphNode_st& own = graph_.nodes[node];
    const std::vector<size_t> after = own.after.empty() ? std::vector{start_} : own.after;
    for (const size_t other : after) visit(other);
    const auto followed = std::find_if(after.begin(), after.end(), [&](size_t other) {
      return last_in_[*streams_[other]] == other;
    });
    if (followed != after.end()) streams_[node] = stream = *streams_[*followed];
    for (const size_t other : after) await(stream, other);
    last_in_[stream] = node;
    if (error_ == cudaSuccess && own.work) error_ = own.work(stream, true);
    call_.ask(Request::record_event, stream, handle_of(node));
  }

  Call call_;
  const CUgraphExec_st& graph_;
  uint64_t stream_;
  size_t start_;  // Stands for all that came before the graph.
  std::vector<std::optional<uint64_t>> streams_;
  std::map<uint64_t, size_t> last_in_;
  cudaError_t error_ = cudaSuccess;
};

Work graph_work(const CUgraphExec_st& graph) {
  return [graph](uint64_t stream, bool) { return GraphRun(graph, stream).run(); };
}

Work kernel_work(const cudaKernelNodeParams& kernel) {
  return launch_work(kernel.func, kernel.gridDim, kernel.blockDim, kernel.kernelParams,
                     kernel.sharedMemBytes);
}

// A value of several bytes is copied from rows of it on the host.
Work memset_work(const cudaMemsetParams& fill) {
  const cudaExtent extent = {fill.width * fill.elementSize, fill.height, 1};
  if (fill.elementSize == 1 || fill.value == 0)
    return fill_work({fill.dst, fill.pitch}, static_cast<int>(fill.value), extent);
  std::string row;
  while (row.size() < extent.width)
    row.append(reinterpret_cast<const char*>(&fill.value), fill.elementSize);
  return [=](uint64_t stream, bool) {
    return copy_work({fill.dst, fill.pitch}, {row.data()}, extent)(stream, true);
  };
}

cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                     size_t count, Work work) {
  std::vector<size_t> indexes;
  for (size_t i = 0; i < count; ++i) indexes.push_back(after[i]->index);
  return give(node, graph->add(std::move(work), indexes));
}

}  // namespace
}  // namespace wavecast::runtime

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) { return give(graph, new CUgraph_st); }

// Its nodes stay, since a program may still name one to change an instance.
cudaError_t cudaGraphDestroy(cudaGraph_t) { return cudaSuccess; }

cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph) {
  *copy = new CUgraph_st;
  for (const auto& node : graph->nodes) (*copy)->add(node->work, node->after);
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  *count = nodes == nullptr ? graph->nodes.size() : std::min(*count, graph->nodes.size());
  for (size_t i = 0; i < *count && nodes != nullptr; ++i) nodes[i] = graph->nodes[i].get();
  return cudaSuccess;
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return add_node(node, graph, after, count, nullptr);
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* kernel) {
  return add_node(node, graph, after, count, kernel_work(*kernel));
}
cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* copy) {
  return add_node(node, graph, after, count, copy_work(*copy));
}
cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind) {
  return add_node(node, graph, after, count, copy_work({to}, {from}, {bytes, 1, 1}));
}
cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* fill) {
  return add_node(node, graph, after, count, memset_work(*fill));
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t child) {
  return add_node(node, graph, after, count, graph_work(instantiate(*child)));
}
cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* host) {
  return add_node(node, graph, after, count, [call = *host](uint64_t, bool) {
    call.fn(call.userData);
    return cudaSuccess;
  });
}

#if CUDART_VERSION < 13000
cudaError_t cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, size_t count) {
#else
cudaError_t cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData*,
                                     size_t count) {
#endif
  for (size_t i = 0; i < count; ++i) to[i]->after.push_back(from[i]->index);
  return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* kernel) {
  return give(&node->work, kernel_work(*kernel));
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  return give(&instance->nodes.at(node->index).work, kernel_work(*kernel));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long) {
  return give(instance, new CUgraphExec_st(instantiate(*graph)));
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(instance, graph, flags);
}
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return submit(stream, graph_work(*instance));
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* result) {
  if (instance->nodes.size() == graph->nodes.size())
    instance->nodes = nodes_of(*graph);
  else
    *instance = instantiate(*graph);
  if (result != nullptr) *result = {};
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  delete instance;
  return cudaSuccess;
}
}
