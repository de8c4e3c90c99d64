#include <cstring>
#include <kinglet/detail/label_span.hpp>
#include <type_traits>

namespace kinglet::detail {
namespace {

template <class Signed>
std::int64_t read(const LabelSpan& labels, std::size_t index) {
  std::make_unsigned_t<Signed> bits = 0;
  std::memcpy(&bits, static_cast<const char*>(labels.data) + index * sizeof(bits), sizeof(bits));
  const std::int64_t label =
      labels.is_signed ? static_cast<Signed>(bits) : static_cast<std::int64_t>(bits);
  return label == labels.ignored ? -1 : label;
}

}  // namespace

std::int64_t LabelSpan::operator[](std::size_t index) const {
  switch (bytes_each) {
    case 1:
      return read<std::int8_t>(*this, index);
    case 2:
      return read<std::int16_t>(*this, index);
    case 4:
      return read<std::int32_t>(*this, index);
    default:
      return read<std::int64_t>(*this, index);
  }
}

}  // namespace kinglet::detail
