#include "src/schedule/emitter.hpp"

namespace kinglet::detail {

void emit(Emitter& to, const op::CrossEntropyTerms& terms) {
  to.launch(kernels::CrossEntropyTerms{.logits = to.input(0).first,
                                       .classes = to.input(0).size,
                                       .label = to.input(1).first,
                                       .loss = to.output(0).first,
                                       .correct = to.output(1).first,
                                       .derivatives = to.output(2).first,
                                       .shares = terms.shares},
            {to.machine().vectors, 1, 1});
}

void emit(Emitter& to, const op::SumLoss& /*sum*/) {
  to.schedule().loss_terms = to.input().size;
  const int correct = to.operation().inputs.size() > 2 ? to.input(2).first : -1;
  to.launch(kernels::SumLoss{to.input().first, to.input().size, correct, to.input(1).first,
                             to.output().first},
            {1, 1, 1});
}

void emit(Emitter& to, const op::ScaleGradient& /*scale*/) {
  to.launch(
      kernels::ScaleGradient{to.result(), to.input().first, to.input().size, to.input(1).first},
      elementwise_grid(to.input().size));
}

void emit(Emitter& to, const op::SquaredError& /*error*/) {
  to.schedule().loss_terms = to.input().size;
  to.launch(kernels::SquaredError{to.result(), to.input(0).first, to.input(1).first,
                                  to.input().size, to.input(2).first, to.output(1).first},
            {1, 1, 1});
}

}  // namespace kinglet::detail
