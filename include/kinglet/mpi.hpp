#pragma once

// Optional, and not part of <kinglet/kinglet.hpp>: a program that includes it links MPI.

#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1  // the obsolete C++ bindings would need a library of their own
#endif
#include <mpi.h>

#include <kinglet/detail/collective.hpp>
#include <kinglet/error.hpp>
#include <kinglet/minimizer.hpp>
#include <kinglet/trainer.hpp>
#include <memory>
#include <string>

namespace kinglet {
namespace detail {

inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw Error(std::string("MPI failed: ") + text);
}

inline bool mpi_has_ended() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended != 0;
}

struct MpiCollective final : Collective {
  void gather(const void* mine, void* all, int bytes) override {
    if (mpi_has_ended()) throw Error("MPI_Finalize has been called");
    check_mpi(MPI_Allgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, communicator));
  }
  void broadcast(void* data, int bytes, int from) override {
    check_mpi(MPI_Bcast(data, bytes, MPI_BYTE, from, communicator));
  }
  void sum(float* values, int count) override {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, communicator));
  }
  void sum(double* values, int count) override {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, communicator));
  }

  MPI_Comm communicator = MPI_COMM_NULL;  // a copy, so that no message of the user's gets mixed in
};

}  // namespace detail

/// The processes that train together. Every rank makes one, before anything that may throw.
class Mpi {
 public:
  /// Starts MPI unless it is running, and in that case also ends it on destruction.
  explicit Mpi(MPI_Comm communicator = MPI_COMM_WORLD) {
    if (detail::mpi_has_ended()) throw Error("Mpi: MPI has ended, and cannot start again");
    int is_running = 0;
    MPI_Initialized(&is_running);
    owns_mpi_ = is_running == 0;
    if (int provided = 0; owns_mpi_) {
      detail::check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
    }
    detail::check_mpi(MPI_Comm_dup(communicator, &ranks_->communicator));
    detail::check_mpi(MPI_Comm_rank(ranks_->communicator, &ranks_->rank));
    detail::check_mpi(MPI_Comm_size(ranks_->communicator, &ranks_->size));
  }

  /// Ranks that still train then get an `Error`, rather than wait for this one.
  ~Mpi() {
    if (detail::mpi_has_ended()) return;
    detail::leave(*ranks_);
    MPI_Comm_free(&ranks_->communicator);
    if (owns_mpi_) MPI_Finalize();
  }

  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;

  /// This process's number, from 0.
  [[nodiscard]] int rank() const { return ranks_->rank; }
  /// How many processes there are.
  [[nodiscard]] int size() const { return ranks_->size; }

  /// Gives every rank's trainer the weights of rank 0's. From then on each `step`, `gradient`,
  /// `evaluate` and `fit` is made by all ranks, on their shards taken together.
  template <class Net, class Loss, class Optimizer, class T>
  void distribute(Trainer<Net, Loss, Optimizer, T>& trainer) const {
    detail::Access::core(trainer).distribute(ranks_);
  }

  /// The same for what a Minimizer trains, and for its `step` and `gradient`.
  template <class Optimizer, class T>
  void distribute(Minimizer<Optimizer, T>& minimizer) const {
    detail::Access::core(minimizer).distribute(ranks_);
  }

 private:
  std::shared_ptr<detail::MpiCollective> ranks_ = std::make_shared<detail::MpiCollective>();
  bool owns_mpi_ = false;
};

}  // namespace kinglet
