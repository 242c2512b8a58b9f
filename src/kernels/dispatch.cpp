#include "kernels/dispatch.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <unbraid/instruction_set.hpp>

namespace unbraid {
namespace {

using kernels::Isa;

constexpr std::array<const char*, 3> kNames = {"baseline", "avx2", "avx512"};

Isa fastest_isa() {
#ifdef UNBRAID_X86
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

Isa parse_isa(std::string_view name) {
  const std::vector<std::string> names = instruction_sets();
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Isa>(found - names.begin());
  std::string message = "the instruction set is '" + std::string(name) + "'; this processor has";
  for (const std::string& known : names) message += " " + known;
  throw std::invalid_argument(message);
}

std::atomic<Isa>& chosen_isa() {
  static std::atomic<Isa> isa = [] {
    const char* forced = std::getenv("UNBRAID_ISA");
    return forced != nullptr && *forced != '\0' ? parse_isa(forced) : fastest_isa();
  }();
  return isa;
}

}  // namespace

Isa kernels::active_isa() { return chosen_isa().load(std::memory_order_relaxed); }

std::vector<std::string> instruction_sets() {
  return {kNames.begin(), kNames.begin() + static_cast<int>(fastest_isa()) + 1};
}

std::string instruction_set() { return kNames.at(static_cast<std::size_t>(kernels::active_isa())); }

void use_instruction_set(std::string_view name) { chosen_isa() = parse_isa(name); }

}  // namespace unbraid
