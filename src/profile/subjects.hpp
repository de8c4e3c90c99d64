#pragma once

#include <cstddef>
#include <kinglet/detail/measurement.hpp>
#include <kinglet/profile.hpp>
#include <kinglet/trainer.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "src/graph/plan.hpp"
#include "src/profile/synthetic.hpp"
#include "src/profile/workload.hpp"
#include "src/runtime/cpu/instruction_set.hpp"

// What can be timed of a workload, on random data.
namespace kinglet::detail {

// Those that the processor has and KINGLET_ISA allows, narrowest first.
std::span<const InstructionSet> allowed_instruction_sets();

// Those of Dense and Conv for one sample: forward, the weight gradient and, for all that follow a
// layer with parameters, the input gradient.
double forward_flops(const Plan& plan);
double step_flops(const Plan& plan);

// Throws, in the name of `call`, unless that many random samples can be drawn.
void check_random_batch(std::string_view call, const Plan& plan, std::size_t samples);

// A Model and a Trainer with Adam, which are called as a user's are, on `workload.batch_size`
// samples.
template <class T>
class RandomTraining {
 public:
  RandomTraining(const Workload& workload, ExecutionOptions options);

  void step(std::size_t first, std::size_t count);
  void fit(std::size_t batch_size);  // one epoch
  Profile profile(ProfileOptions options);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] std::span<T> stored() const;  // the model's values

 private:
  template <class Call>
  void with_samples(std::size_t first, std::size_t count, const Call& call);

  Plan plan_;
  SyntheticProblem<T> data_;
  Adam optimizer_{.learning_rate = 1e-6};  // so small that the last step is like the first
  ModelCore<T> model_;
  TrainerCore<T> trainer_;
};

// Trainer::step.
template <class T>
Subject step_subject(const Workload& workload, int threads);

// One call of a Predictor.
template <class T>
Subject prediction_subject(const NetworkDescription& network, std::size_t samples);

// The subject, with a ratio of its time to the rival's.
inline Subject against(Subject subject, const Subject& rival, const std::string& rivals_name) {
  subject.rival = rival.calls;
  subject.label += (subject.label.empty() ? "against " : " against ") + rivals_name;
  return subject;
}

}  // namespace kinglet::detail
