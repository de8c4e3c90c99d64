// Modules, and the graphs that launch their functions.

#include <algorithm>
#include <list>
#include <vector>

#include "src/runtime/gpu/cuda/api.hpp"
#include "tests/standins/cuda.hpp"
#include "tests/standins/launch.hpp"
#include "tests/standins/nvrtc.hpp"

namespace kinglet::standin::cuda {
namespace {

using detail::cuda::KernelNode;

struct Module final : Object {
  std::shared_ptr<Program> program;
  std::map<std::string, std::string> functions;  // a handle is the address of a name
};

struct Node {
  const void* function = nullptr;
  unsigned blocks = 0;
  unsigned block_size = 0;
  std::vector<unsigned long long> arguments;
};

struct Graph final : Object {
  std::list<Node> nodes;
};
struct Instance final : Object {
  std::shared_ptr<const std::list<Node>> nodes;
};

// Gives a launch with only its program and entry filled in.
Launch find_function(const void* handle) {
  for (const auto& [key, object] : context().objects) {
    const auto* module = dynamic_cast<const Module*>(object.get());
    if (module == nullptr) continue;
    for (const auto& [name, function] : module->functions) {
      if (&function != handle) continue;
      Launch launch;
      launch.program = module->program;
      launch.entry = name;
      return launch;
    }
  }
  throw Refusal{invalid_handle, "not a function of a loaded module"};
}

Node checked_node(const KernelNode& given) {
  const Launch launch = find_function(given.function);
  const Entry& entry = *launch.program->find(launch.entry);
  Node node{given.function, given.grid[0], given.block[0], {}};
  require(node.blocks >= 1 && node.blocks < 1U << 31, invalid_value,
          "a grid has 1 to 2^31 - 1 blocks");
  require(node.block_size >= 1 && node.block_size <= std::min(1024U, entry.thread_limit),
          invalid_value, "too many threads in a block");
  require(node.block_size % lanes == 0 && given.shared_bytes == 0 && given.extra == nullptr &&
              given.grid[1] == 1 && given.grid[2] == 1 && given.block[1] == 1 &&
              given.block[2] == 1,
          invalid_value, "the stand-in runs whole warps, in one dimension, with no shared memory");
  for (const std::size_t slot : entry.slots) {
    const auto address = *static_cast<const unsigned long long*>(given.arguments[slot]);
    allocation_at(address, 1);
    require(address % 16 == 0, invalid_value, "an argument is not aligned");
    node.arguments.push_back(address);
  }
  return node;
}

// Looks everything up anew, so that what was freed too early is found.
void run_node(const Node& node) {
  Launch launch = find_function(node.function);
  launch.blocks = node.blocks;
  launch.block_size = node.block_size;
  for (std::size_t index = 0; index < node.arguments.size(); ++index) {
    launch.buffers.push_back(allocation_at(node.arguments[index], 1));
    launch.arguments[index] = host_pointer(node.arguments[index], 1);
  }
  const std::string fault = run(launch);
  require(fault.empty(), launch_failed, fault);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names

STANDIN_EXPORT int cuModuleLoadData(void** handle, const void* bytes) {
  return api(__func__, Needs::context, [&] {
    const Image* image = find_image(static_cast<const char*>(bytes));
    require(image != nullptr, invalid_image, "it is not from the stand-in for NVRTC");
    const int device = state().settings.cuda_architecture;
    require(
        image->architecture <= device && (image->is_ptx || image->architecture / 10 == device / 10),
        no_binary_for_gpu, "it is for another architecture");
    const auto module = std::make_shared<Module>();
    module->program = image->program;
    *handle = add(module);
  });
}

STANDIN_EXPORT int cuModuleUnload(void* module) {
  return api(__func__, Needs::context, [&] { destroy<Module>(module); });
}

STANDIN_EXPORT int cuModuleGetFunction(void** function, void* handle, const char* name) {
  return api(__func__, Needs::context, [&] {
    auto& module = get<Module>(handle);
    require(module.program->find(name) != nullptr, not_found, "named symbol not found");
    *function = &module.functions[name];
  });
}

STANDIN_EXPORT int cuGraphCreate(void** graph, unsigned flags) {
  return api(__func__, Needs::context, [&] {
    require(flags == 0, invalid_value, "the flags must be 0");
    *graph = add(std::make_shared<Graph>());
  });
}

STANDIN_EXPORT int cuGraphDestroy(void* graph) {
  return api(__func__, Needs::context, [&] { destroy<Graph>(graph); });
}

STANDIN_EXPORT int cuGraphAddKernelNode_v2(void** node, void* graph, void* const* dependencies,
                                           std::size_t count, const KernelNode* given) {
  return api(__func__, Needs::context, [&] {
    std::list<Node>& nodes = get<Graph>(graph).nodes;
    require(nodes.empty() ? count == 0 : count == 1 && dependencies[0] == &nodes.back(),
            invalid_value, "a node that does not follow the last could run beside it");
    *node = &nodes.emplace_back(checked_node(*given));
  });
}

STANDIN_EXPORT int cuGraphInstantiateWithFlags(void** handle, void* graph,
                                               unsigned long long flags) {
  return api(__func__, Needs::context, [&] {
    require(flags == 0, invalid_value, "the stand-in takes no flags");
    const auto instance = std::make_shared<Instance>();
    instance->nodes = std::make_shared<std::list<Node>>(get<Graph>(graph).nodes);
    *handle = add(instance);
  });
}

STANDIN_EXPORT int cuGraphExecDestroy(void* instance) {
  return api(__func__, Needs::context, [&] { destroy<Instance>(instance); });
}

STANDIN_EXPORT int cuGraphLaunch(void* instance, void* handle) {
  return api(__func__, Needs::context, [&] {
    auto& stream = get<Stream>(handle);
    stream.work.emplace_back([nodes = get<Instance>(instance).nodes] {
      for (const Node& node : *nodes) run_node(node);
    });
    test::StandinCounters& counters = state().counters;
    ++counters.submissions;
    counters.most_in_flight = std::max(counters.most_in_flight, ++stream.submissions);
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace kinglet::standin::cuda
