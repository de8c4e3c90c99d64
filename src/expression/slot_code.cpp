#include "src/expression/slot_code.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <utility>

#include "src/expression/builder.hpp"

namespace kinglet::detail {
namespace {

// A node with what scheduling learns about it. Here an `input` with operands is a copy.
struct Task {
  Operator op = Operator::input;
  std::vector<std::size_t> operands;  // none for an input or a constant
  Place place;
  int readers = 0;  // that are still to run
  int output = -1;
  int pair = 0;
};

bool is_pair(int number) {
#define KINGLET_MATCH(inner, outer, is_subtracted, result) \
  number == pair_number(Operator::inner, Operator::outer, is_subtracted) ||
  return KINGLET_OPERATOR_PAIRS(KINGLET_MATCH) false;
#undef KINGLET_MATCH
}

class SlotAllocator {
 public:
  SlotAllocator(const Expression& expression, OperandMemory memory) : memory_(memory) {
    for (const Node& node : expression.nodes) add_node(node);
    for (int output = 0; const int node : expression.outputs) {
      // An input, a constant or a repeated output has no step of its own to deliver it.
      auto index = static_cast<std::size_t>(node);
      if (tasks_[index].operands.empty() || tasks_[index].output >= 0) {
        index = add_task(Operator::input, std::array{node});
      }
      tasks_[index].output = output++;
    }
    for (Task& task : tasks_) take_in_operand(task);
  }

  SlotCode run() && {
    const std::vector<Task*> order = ordered_tasks();
    for (const Task& task : tasks_) {
      if (task.place.kind == Place::input) reads_left_[memory_of(task.place)] += task.readers;
    }
    std::vector<SlotStep> late_copies;
    for (Task* task : order) {
      SlotStep step{task->op, {}, {}, task->pair};
      for (std::size_t i = 0; const std::size_t operand : task->operands) {
        step.operands.at(i++) = read(tasks_[operand]);
      }
      const Place output{Place::output, task->output};
      const bool is_delivered = task->output >= 0 && reads_left_[memory_of(output)] == 0;
      task->place = step.result = is_delivered ? output : take_slot();
      if (task->output >= 0 && !is_delivered) {
        late_copies.push_back({Operator::input, output, {task->place}});
      }
      slot_code_.steps.push_back(step);
    }
    slot_code_.steps.insert(slot_code_.steps.end(), late_copies.begin(), late_copies.end());
    return std::move(slot_code_);
  }

 private:
  std::size_t add_task(Operator op, std::span<const int> operands) {
    Task task;
    task.op = op;
    task.operands.assign(operands.begin(), operands.end());
    for (const std::size_t operand : task.operands) ++tasks_[operand].readers;
    tasks_.push_back(std::move(task));
    return tasks_.size() - 1;
  }

  void add_node(const Node& node) {
    Place& place = tasks_[add_task(node.op, operands_of(node))].place;
    if (node.op == Operator::input) place = {Place::input, node.operands[0]};
    if (node.op == Operator::constant) {
      place = {Place::constant, static_cast<int>(slot_code_.constants.size())};
      slot_code_.constants.push_back(node.value);
    }
  }

  // Makes a pair of the task and an operand that nothing else reads.
  void take_in_operand(Task& task) {
    for (std::size_t side = 0; side < 2 && task.operands.size() == 2; ++side) {
      Task& inner = tasks_[task.operands[side]];
      const int pair = pair_number(inner.op, task.op, side == 1 && task.op == Operator::subtract);
      if (inner.readers > 1 || inner.output >= 0 || inner.pair != 0 || !is_pair(pair)) continue;
      task.pair = pair;
      task.operands = {inner.operands[0], inner.operands[1], task.operands[1 - side]};
      inner.operands.clear();
    }
  }

  [[nodiscard]] int memory_of(Place place) const {
    const std::span<const int> numbers =
        place.kind == Place::input ? memory_.inputs : memory_.outputs;
    return memory_.outputs.empty() ? 0 : numbers[static_cast<std::size_t>(place.index)];
  }

  [[nodiscard]] bool reads_input(const Task& task) const {
    return std::ranges::any_of(task.operands, [&](std::size_t operand) {
      return tasks_[operand].place.kind == Place::input;
    });
  }

  // Outputs that nothing reads go last, where they can usually be written in place.
  std::vector<Task*> ordered_tasks() {
    std::vector<Task*> order;
    for (Task& task : tasks_) {
      if (!task.operands.empty()) order.push_back(&task);
    }
    std::ranges::sort(order, {}, [&](const Task* task) {
      return std::pair(task->readers > 0 ? 0 : reads_input(*task) ? 1 : 2, task);
    });
    return order;
  }

  // A step may write to the slot that it reads for the last time.
  Place read(Task& task) {
    if (task.place.kind == Place::input) --reads_left_[memory_of(task.place)];
    if (--task.readers == 0 && task.place.kind == Place::slot && task.output < 0) {
      free_slots_.push_back(task.place);
    }
    return task.place;
  }

  Place take_slot() {
    if (free_slots_.empty()) return {Place::slot, slot_code_.slot_count++};
    const Place slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  OperandMemory memory_;
  std::map<int, int> reads_left_;  // of the inputs in each memory
  std::vector<Task> tasks_;
  std::vector<Place> free_slots_;
  SlotCode slot_code_;
};

}  // namespace

SlotCode make_slot_code(const Expression& expression, OperandMemory memory) {
  return SlotAllocator(expression, memory).run();
}

}  // namespace kinglet::detail
