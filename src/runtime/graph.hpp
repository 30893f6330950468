// A CUDA graph: work that is kept, with what each piece waits for.
#pragma once

#include "runtime/runtime.hpp"

// NOLINTBEGIN(readability-identifier-naming): the toolkit's handles point to these.
struct CUgraphNode_st {
  size_t index = 0;  // In its graph, and in every copy of that.
  wavecast::runtime::Work work;
  std::vector<size_t> after;
};

struct CUgraph_st {
  std::vector<std::unique_ptr<CUgraphNode_st>> nodes;

  CUgraphNode_st* add(wavecast::runtime::Work work, std::vector<size_t> after) {
    nodes.push_back(std::make_unique<CUgraphNode_st>(
        CUgraphNode_st{nodes.size(), std::move(work), std::move(after)}));
    return nodes.back().get();
  }
};
// NOLINTEND(readability-identifier-naming)
