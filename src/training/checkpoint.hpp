#pragma once

#include <kinglet/file_limits.hpp>
#include <kinglet/trainer.hpp>
#include <string>
#include <string_view>

namespace kinglet::detail {

class ModelFile;

// Throws in the name of `call`.
template <class T>
void write_checkpoint(std::string_view call, const TrainerState<T>& trainer,
                      OptimizerSettings optimizer, const std::string& path);

// A few lines on how far a checkpoint's training has come.
std::string describe_trainer(const ModelFile& file, const FileLimits& limits);

}  // namespace kinglet::detail
