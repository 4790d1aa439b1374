#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <utility>

namespace spile {

/// A growable, uninitialized byte buffer. `slack` readable and writable bytes follow the capacity, so that
/// SIMD code may access memory past the end.
class Buffer {
 public:
  static constexpr std::size_t slack = 64;

  Buffer() = default;
  Buffer(const Buffer& other) { append(other.data_, other.size_); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  template <class T = std::uint8_t>
  T* data() {
    return static_cast<T*>(data_);
  }
  template <class T = std::uint8_t>
  const T* data() const {
    return static_cast<const T*>(data_);
  }
  std::span<const std::uint8_t> bytes() const { return {data(), size_}; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }

  void reserve(std::size_t capacity) {
    if (capacity <= capacity_ && data_ != nullptr) return;
    void* reallocated = std::realloc(data_, capacity + slack);
    if (reallocated == nullptr) throw std::bad_alloc();
    data_ = reallocated;
    capacity_ = capacity;
  }
  void resize(std::size_t size) {
    if (size > capacity_ || data_ == nullptr) reserve(std::max(size, capacity_ + capacity_ / 2));
    size_ = size;
  }
  void clear() { size_ = 0; }

  /// Adds `count` bytes and returns where they start.
  std::uint8_t* extend(std::size_t count) {
    resize(size_ + count);
    return data() + size_ - count;
  }
  void append(const void* source, std::size_t count) {
    if (count > 0) std::memcpy(extend(count), source, count);
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace spile
