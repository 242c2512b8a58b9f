// Which vector instructions the passes use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace unbraid {

/// Those that this processor runs, slowest first: "baseline" (SSE2 or NEON), "avx2", "avx512".
std::vector<std::string> instruction_sets();

/// The one in use: the fastest, unless UNBRAID_ISA or `use_instruction_set` names another.
std::string instruction_set();

/// Switches the whole process, for tests and benchmarks. Not while a computation runs.
void use_instruction_set(std::string_view name);

}  // namespace unbraid
