#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/safetensors.hpp"

namespace kinglet::detail {
namespace {

constexpr std::uint64_t length_bytes = 8;
constexpr std::uint64_t beyond_any_file = std::uint64_t{1} << 60;

// 0 for a type of which nothing is known. Such a tensor is listed, and never read.
std::uint64_t bytes_per_value(std::string_view type) {
  if (type == "F64" || type == "I64" || type == "U64") return 8;
  if (type == "F32" || type == "I32" || type == "U32") return 4;
  if (type == "F16" || type == "BF16" || type == "I16" || type == "U16") return 2;
  return type == "I8" || type == "U8" || type == "BOOL" ? 1 : 0;
}

TensorEntry read_entry(const std::string& name, const JsonValue& json, const FileLimits& limits) {
  TensorEntry tensor{name, json.member("dtype").text(), {}, 1};
  const JsonValue shape = json.member("shape");
  if (std::cmp_greater(shape.length(), std::int64_t{limits.rank})) {
    fail("tensor {} has {} dimensions, more than the {} of FileLimits::rank", in_quotes(name),
         shape.length(), std::int64_t{limits.rank});
  }
  for (std::size_t axis = 0; axis < shape.length(); ++axis) {
    const std::uint64_t size = tensor.shape.emplace_back(shape.element(axis).count());
    const bool overflows = size != 0 && tensor.count > beyond_any_file / size;
    tensor.count = overflows ? beyond_any_file : tensor.count * size;
  }
  const JsonValue offsets = json.member("data_offsets");
  tensor.begin = offsets.element(0).count();
  tensor.end = offsets.element(1).count();
  if (offsets.length() != 2 || tensor.begin > tensor.end || tensor.end >= beyond_any_file) {
    offsets.refuse("must be a start and an end within the file");
  }
  const std::uint64_t width = bytes_per_value(tensor.type);
  if (width != 0 && tensor.count * width != tensor.end - tensor.begin) {
    fail("tensor {} is {} {}, which does not match its {} bytes", in_quotes(name), tensor.type,
         dimensions_text(tensor.shape), tensor.end - tensor.begin);
  }
  return tensor;
}

void refuse_other_formats(std::string_view start) {
  if (start.starts_with("PK\3\4") || start.starts_with("\x80\2\x8a\n")) {
    fail("it looks like the work of torch.save; write it with safetensors.torch.save_file");
  }
  if (start == "version ") fail("it looks like a Git LFS pointer; fetch the file itself");
}

template <class Number>
Number unaligned(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof(number));
  return number;
}

double from_half(const char* bytes) {
  const auto bits = unaligned<std::uint16_t>(bytes);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) {
    size = fraction == 0 ? std::numeric_limits<double>::infinity()
                         : std::numeric_limits<double>::quiet_NaN();
  }
  return bits >> 15 != 0 ? -size : size;
}

double from_brain_float(const char* bytes) {
  return std::bit_cast<float>(std::uint32_t{unaligned<std::uint16_t>(bytes)} << 16);
}

using Decoder = double (*)(const char*);

Decoder decoder_for(const TensorEntry& tensor) {
  if (tensor.type == "F16") return from_half;
  if (tensor.type == "BF16") return from_brain_float;
  if (tensor.type == "F32")
    return [](const char* bytes) { return double{unaligned<float>(bytes)}; };
  if (tensor.type == "F64") return unaligned<double>;
  fail("tensor {} is {}, and weights must be F16, BF16, F32 or F64; save it as one of those",
       in_quotes(tensor.name), printable(tensor.type));
}

}  // namespace

std::string dimensions_text(const Dimensions& dimensions) {
  return '[' + join(dimensions, ", ") + ']';
}

void check_readable(const TensorEntry& tensor) { decoder_for(tensor); }

SafetensorsFile::SafetensorsFile(const FileOrBytes& source, const FileLimits& limits)
    : bytes_(source) {
  std::multimap<std::string, TensorEntry> sorted;
  const JsonValue header = JsonValue::parse(read_header(limits), "its header", limits);
  header.for_each_member([&](const std::string& name, const JsonValue& json) {
    if (name != "__metadata__") {
      sorted.emplace(natural_key(name), read_entry(name, json, limits));
    } else if (!json.is_null()) {
      json.for_each_member(
          [&](const std::string& key, const JsonValue& value) { metadata[key] = value.text(); });
    }
  });
  for (auto& entry : sorted) tensors.push_back(std::move(entry.second));
  check_layout();
}

std::string SafetensorsFile::read_header(const FileLimits& limits) {
  if (const std::uint64_t size = bytes_.available(length_bytes); size < length_bytes) {
    fail("it has only {} bytes, too few for a safetensors file", size);
  }
  std::array<char, length_bytes> start{};
  bytes_.read(0, start);
  const auto length = unaligned<std::uint64_t>(start.data());
  if (std::cmp_greater(length, std::int64_t{limits.header_bytes})) {
    refuse_other_formats({start.data(), start.size()});
    fail(
        "it is no safetensors file, or its header has {} bytes, more than the {} of "
        "FileLimits::header_bytes",
        length, std::int64_t{limits.header_bytes});
  }
  data_start_ = length_bytes + length;
  if (const std::uint64_t size = bytes_.available(data_start_); size < data_start_) {
    fail("it is cut short: its header ends at byte {}, but it has {} bytes; copy or save it again",
         data_start_, size);
  }
  std::string header(length, ' ');
  bytes_.read(length_bytes, header);
  return header;
}

// The tensors must fill the rest of the file exactly, so that none can be larger than the file.
void SafetensorsFile::check_layout() {
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, const TensorEntry*> by_place;
  for (const TensorEntry& tensor : tensors) by_place.insert({{tensor.begin, tensor.end}, &tensor});
  std::uint64_t end = 0;
  for (const auto& [place, tensor] : by_place) {
    if (tensor->begin != end) {
      fail("tensor {} starts at byte {} of the data, but those before it end at {}",
           in_quotes(tensor->name), tensor->begin, end);
    }
    end = tensor->end;
  }
  end += data_start_;
  const std::uint64_t size = bytes_.available(end + 1);
  if (size < end)
    fail("it is cut short: its tensors end at byte {}, but it has {} bytes; copy or save it again",
         end, size);
  if (size > end)
    fail("other bytes follow its tensors, which end at byte {}; copy or save it again", end);
}

template <class T>
void SafetensorsFile::read(const TensorEntry& tensor, T* out) const {
  std::uint64_t offset = data_start_ + tensor.begin;
  if (tensor.type == tensor_type<T>) {
    return bytes_.read(offset, {reinterpret_cast<char*>(out), tensor.end - tensor.begin});
  }
  const Decoder decode = decoder_for(tensor);
  const std::uint64_t width = bytes_per_value(tensor.type);
  const T* const first = out;
  std::string chunk;
  for (const std::uint64_t end = data_start_ + tensor.end; offset < end; offset += chunk.size()) {
    chunk.resize(std::min<std::uint64_t>(end - offset, 1 << 16));
    bytes_.read(offset, chunk);
    for (std::size_t place = 0; place < chunk.size(); place += width, ++out) {
      const double value = decode(&chunk[place]);
      *out = static_cast<T>(value);
      if (std::isinf(*out) && !std::isinf(value)) {
        fail(
            "in tensor {}, value {} is {}, too large for a float; use Model<Net, double> or "
            "BasicAnyPredictor<double>",
            in_quotes(tensor.name), out - first, value);
      }
    }
  }
}

template void SafetensorsFile::read(const TensorEntry&, float*) const;
template void SafetensorsFile::read(const TensorEntry&, double*) const;

}  // namespace kinglet::detail
