#pragma once

#include <initializer_list>
#include <utility>

namespace kinglet::detail {

// A growing array for constant evaluation, which std::vector does not allow in every standard
// library that Kinglet supports, nor under _GLIBCXX_DEBUG. Clang counts each statement that it
// evaluates against a limit, so the members that are used most call nothing.
template <class Element>
class List {
 public:
  constexpr List() = default;
  constexpr List(std::initializer_list<Element> elements) {
    for (const Element& element : elements) push_back(element);
  }
  constexpr List(const List& other) {
    for (const Element& element : other) push_back(element);
  }
  constexpr List(List&& other) noexcept
      : elements_(other.elements_), size_(other.size_), capacity_(other.capacity_) {
    other.elements_ = nullptr;
    other.size_ = other.capacity_ = 0;
  }
  constexpr List& operator=(const List& other) {
    if (this != &other) *this = List(other);
    return *this;
  }
  constexpr List& operator=(List&& other) noexcept {
    if (this == &other) return *this;
    delete[] elements_;
    elements_ = other.elements_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.elements_ = nullptr;
    other.size_ = other.capacity_ = 0;
    return *this;
  }
  constexpr ~List() { delete[] elements_; }

  static constexpr List filled(int count, const Element& element) {
    List list;
    list.reserve(count);
    while (list.size_ < count) list.elements_[list.size_++] = element;
    return list;
  }

  [[nodiscard]] constexpr int size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr Element* begin() { return elements_; }
  [[nodiscard]] constexpr Element* end() { return size_ == 0 ? elements_ : elements_ + size_; }
  [[nodiscard]] constexpr const Element* begin() const { return elements_; }
  [[nodiscard]] constexpr const Element* end() const {
    return size_ == 0 ? elements_ : elements_ + size_;
  }
  constexpr Element& operator[](int index) { return elements_[index]; }
  constexpr const Element& operator[](int index) const { return elements_[index]; }
  [[nodiscard]] constexpr Element& back() { return elements_[size_ - 1]; }
  [[nodiscard]] constexpr const Element& back() const { return elements_[size_ - 1]; }

  // Returns the element's index.
  constexpr int push_back(Element element) {
    if (size_ == capacity_) reserve(2 * capacity_ + 2);
    elements_[size_] = std::move(element);
    return size_++;
  }
  constexpr void insert(int index, Element element) {
    for (int i = push_back({}); i > index; --i) elements_[i] = std::move(elements_[i - 1]);
    elements_[index] = std::move(element);
  }
  constexpr void erase(int index) {
    for (--size_; index < size_; ++index) elements_[index] = std::move(elements_[index + 1]);
  }

  constexpr void reserve(int capacity) {
    if (capacity <= capacity_) return;
    auto* const larger = new Element[static_cast<unsigned>(capacity)]();
    for (int i = 0; i < size_; ++i) larger[i] = std::move(elements_[i]);
    delete[] elements_;
    elements_ = larger;
    capacity_ = capacity;
  }

 private:
  Element* elements_ = nullptr;
  int size_ = 0;
  int capacity_ = 0;
};

}  // namespace kinglet::detail
