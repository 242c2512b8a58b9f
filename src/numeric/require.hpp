// Refusing bad input.
#pragma once

#include <sstream>
#include <stdexcept>

namespace unbraid {

/// Throws std::invalid_argument with the parts streamed into one message. Name the field, the value
/// and the rule.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) refuse(parts...);
}

}  // namespace unbraid
