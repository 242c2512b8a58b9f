// Signals cut into equiprobable cells, and the tables of their pairs.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "passes/samples.hpp"

namespace unbraid {

/// One signal as a byte a sample. No cell is empty.
struct CellCodes {
  std::vector<std::uint8_t> codes;
  /// Samples in each cell.
  std::vector<double> counts;

  [[nodiscard]] Index n_cells() const { return std::ssize(counts); }
  [[nodiscard]] Index n_samples() const { return std::ssize(codes); }
};

/// Cuts each row into at most `n_cells` cells, keeping equal values together. A complex signal gets
/// the grid of its two rows. The edges are quantiles of about `edge_samples` of the samples.
std::vector<CellCodes> cut_into_cells(const Eigen::Ref<const SignalRows>& rows, bool is_complex,
                                      int n_cells, Index edge_samples, const Execution& execution);

/// The counts that independent signals would give, the last one's cell varying fastest.
std::vector<double> expected_counts(std::span<const CellCodes* const> signals);

/// The counts of at most 65,536 cells in the same order. With `shifts`, signal i is read from
/// shifts[i] on, round the end.
std::vector<double> joint_counts(const std::vector<CellCodes>& signals,
                                 std::span<const Index> shifts = {});

/// Calls visit(i, j, counts) for each i > j, from several threads. j's cell varies fastest.
void for_each_pair_table(
    const std::vector<CellCodes>& signals, Execution& execution,
    const std::function<void(Index, Index, const std::vector<double>&)>& visit);

}  // namespace unbraid
