#pragma once

#include <kinglet/file_limits.hpp>
#include <kinglet/trainer.hpp>
#include <string>
#include <string_view>

namespace kinglet::detail {

class ModelFile;
struct TensorEntry;
template <class T>
struct OptimizerState;

// Throws unless the file has that tensor, with one axis of that length.
const TensorEntry& flat_tensor(const ModelFile& file, const std::string& name, std::size_t count);

// From the tensors whose names start with `prefix`.
template <class T>
void read_moments(const ModelFile& file, const std::string& prefix, std::size_t count,
                  OptimizerState<T>& optimizer);

// Throws in the name of `call`.
template <class T>
void write_checkpoint(std::string_view call, const TrainerState<T>& trainer,
                      OptimizerSettings optimizer, const std::string& path);

// A few lines on how far a checkpoint's training has come.
std::string describe_trainer(const ModelFile& file, const FileLimits& limits);

}  // namespace kinglet::detail
