// The power-divergence test on signals that are cut into cells.
#pragma once

#include <unbraid/independence.hpp>

#include "independence/cell_codes.hpp"

namespace unbraid {

/// Cells a real signal, or an axis of a complex one.
int default_cell_count(Index n_samples, bool is_complex);

/// Tests every pair. The overall p-value is the lowest corrected one.
IndependenceTest test_pairs(const std::vector<CellCodes>& signals, bool is_complex,
                            const IndependenceOptions& options, Execution& execution);

/// Brings the joint table of all signals into `test`, where there are enough samples to fill it.
void add_joint_test(IndependenceTest& test, const std::vector<CellCodes>& signals,
                    const IndependenceOptions& options, Execution& execution);

}  // namespace unbraid
