// The Cressie-Read family of statistics on a table of counts.
#pragma once

#include <span>

namespace unbraid {

/// 2/(λ(λ+1)) · Σ O((O/E)^λ − 1), with its limits at λ = 0 and −1. The two tables have the same
/// total. Cells with E = 0 are skipped; a cell with O = 0 makes it infinite when λ ≤ −1.
double power_divergence(std::span<const double> observed, std::span<const double> expected,
                        double lambda);

}  // namespace unbraid
