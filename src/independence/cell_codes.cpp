#include "independence/cell_codes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

namespace unbraid {
namespace {

using Bytes = std::vector<std::uint8_t>;

// Ascending; a value's cell is the number of edges below it. A quantile that falls among equal
// values moves to the nearer end of their run.
std::vector<float> cell_edges(std::vector<float> values, int n_cells) {
  const Index n = std::ssize(values);
  std::map<Index, float> edge_by_rank;
  auto sorted_up_to = values.begin();
  for (int cell = 1; cell < n_cells; ++cell) {
    const Index wanted = std::max<Index>(1, (cell * n + n_cells - 1) / n_cells);
    const auto nth = values.begin() + wanted - 1;
    std::nth_element(sorted_up_to, nth, values.end());
    sorted_up_to = nth;
    const float value = *nth;
    const Eigen::Map<const Eigen::ArrayXf> all(values.data(), n);
    const Index before = (all < value).count();
    const Index after = (all <= value).count();
    if (after < n && (before == 0 || after - wanted <= wanted - before)) {
      edge_by_rank.emplace(after, value);
    } else if (before > 0) {
      edge_by_rank.emplace(before, std::nextafter(value, std::numeric_limits<float>::lowest()));
    }
  }
  std::vector<float> edges;
  for (const auto& [rank, edge] : edge_by_rank) edges.push_back(edge);
  return edges;
}

// codes ← codes · n_cells + the row's cell.
void append_cells(const float* row, int n_cells, Index edge_samples, Bytes& codes) {
  const Index n = std::ssize(codes);
  // An odd step, because periods and frame lengths are mostly even.
  const Index step = (n / edge_samples) | 1;
  std::vector<float> values;
  values.reserve(n / step + 1);
  for (Index t = 0; t < n; t += step) values.push_back(row[t]);
  const std::vector<float> edges = cell_edges(std::move(values), n_cells);
  std::uint8_t* out = codes.data();
#pragma omp simd
  for (Index t = 0; t < n; ++t) out[t] = static_cast<std::uint8_t>(out[t] * n_cells);
  for (const float edge : edges) {
#pragma omp simd
    for (Index t = 0; t < n; ++t) out[t] = static_cast<std::uint8_t>(out[t] + (row[t] > edge));
  }
}

CellCodes without_empty_cells(Bytes codes) {
  std::array<std::uint32_t, 256> counts{};
  for (const std::uint8_t code : codes) ++counts[code];
  std::array<std::uint8_t, 256> renamed{};
  CellCodes signal{std::move(codes), {}};
  bool has_gaps = false;
  for (std::size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] == 0) continue;
    has_gaps = code != signal.counts.size();
    renamed[code] = static_cast<std::uint8_t>(signal.counts.size());
    signal.counts.push_back(counts[code]);
  }
  if (has_gaps) {
    for (std::uint8_t& code : signal.codes) code = renamed[code];
  }
  return signal;
}

// One or two signals in one code. One count of two such codes gives the tables of four pairs.
struct Bundle {
  Index first = 0;
  Index size = 0;
  Bytes codes;
  /// For each member, its cell at each code.
  std::array<Bytes, 2> cells;
};

Bundle bundle(const std::vector<CellCodes>& signals, Index first, Index size) {
  Bundle both{first, size, signals[first].codes, {}};
  const Index inner = size == 2 ? signals[first + 1].n_cells() : 1;
  for (Index code = 0; code < signals[first].n_cells() * inner; ++code) {
    both.cells[0].push_back(static_cast<std::uint8_t>(code / inner));
    both.cells[1].push_back(static_cast<std::uint8_t>(code % inner));
  }
  if (size == 2) {
    std::ranges::transform(both.codes, signals[first + 1].codes, both.codes.begin(),
                           [=](int a, int b) { return static_cast<std::uint8_t>(a * inner + b); });
  }
  return both;
}

std::vector<std::uint32_t> count_codes(const Bundle& a, const Bundle& b) {
  const std::size_t width = b.cells[0].size();
  std::vector<std::uint32_t> counts(a.cells[0].size() * width);
  // Both halves at once: a slow signal stays in one cell, whose increments wait for each other.
  const std::size_t half = a.codes.size() / 2;
  for (std::size_t t = 0; t < half; ++t) {
    ++counts[a.codes[t] * width + b.codes[t]];
    ++counts[a.codes[half + t] * width + b.codes[half + t]];
  }
  if (a.codes.size() % 2 == 1) ++counts[a.codes.back() * width + b.codes.back()];
  return counts;
}

std::vector<double> margin(const std::vector<std::uint32_t>& counts, const Bytes& row_cells,
                           const Bytes& column_cells) {
  const std::size_t width = column_cells.size();
  std::vector<std::uint32_t> rows((row_cells.back() + 1U) * width);
  for (std::size_t code = 0; code < row_cells.size(); ++code) {
    std::uint32_t* row = &rows[row_cells[code] * width];
#pragma omp simd
    for (std::size_t k = 0; k < width; ++k) row[k] += counts[code * width + k];
  }
  const std::size_t n_columns = column_cells.back() + 1U;
  std::vector<double> table(rows.size() / width * n_columns);
  for (std::size_t k = 0; k < width; ++k) {
    for (std::size_t row = 0; row <= row_cells.back(); ++row) {
      table[row * n_columns + column_cells[k]] += rows[row * width + k];
    }
  }
  return table;
}

}  // namespace

std::vector<CellCodes> cut_into_cells(const Eigen::Ref<const SignalRows>& rows, bool is_complex,
                                      int n_cells, Index edge_samples, const Execution& execution) {
  const Index parts = is_complex ? 2 : 1;
  std::vector<CellCodes> signals(rows.rows() / parts);
  execution.for_each(std::ssize(signals), 200 * static_cast<double>(rows.size()), [&](Index i) {
    Bytes codes(rows.cols());
    for (Index part = 0; part < parts; ++part) {
      append_cells(rows.row(parts * i + part).data(), n_cells, edge_samples, codes);
    }
    signals[i] = without_empty_cells(std::move(codes));
  });
  return signals;
}

std::vector<double> expected_counts(std::span<const CellCodes* const> signals) {
  const auto total = static_cast<double>(signals[0]->n_samples());
  std::vector<double> table = {total};
  for (const CellCodes* signal : signals) {
    std::vector<double> finer;
    finer.reserve(table.size() * signal->counts.size());
    for (const double outer : table) {
      for (const double count : signal->counts) finer.push_back(outer * count / total);
    }
    table = std::move(finer);
  }
  return table;
}

std::vector<double> joint_counts(const std::vector<CellCodes>& signals,
                                 std::span<const Index> shifts) {
  const Index length = signals[0].n_samples();
  std::vector<std::uint16_t> cells(length);
  std::size_t size = 1;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    const auto n_cells = static_cast<std::uint16_t>(signals[i].n_cells());
    const auto append = [n_cells](std::uint16_t* out, const std::uint8_t* codes, Index count) {
#pragma omp simd
      for (Index t = 0; t < count; ++t) out[t] = out[t] * n_cells + codes[t];
    };
    const Index shift = shifts.empty() ? 0 : shifts[i];
    append(cells.data(), signals[i].codes.data() + shift, length - shift);
    append(cells.data() + length - shift, signals[i].codes.data(), shift);
    size *= n_cells;
  }
  std::vector<std::uint32_t> counts(size);
  for (const std::uint16_t cell : cells) ++counts[cell];
  return {counts.begin(), counts.end()};
}

void for_each_pair_table(
    const std::vector<CellCodes>& signals, Execution& execution,
    const std::function<void(Index, Index, const std::vector<double>&)>& visit) {
  const Index n = std::ssize(signals);
  const Index length = signals[0].n_samples();
  const Index most = std::ranges::max_element(signals, {}, &CellCodes::n_cells)->n_cells();
  const Index size = most <= 9 && length >= 2 * most * most * most * most ? 2 : 1;
  std::vector<Bundle> bundles;
  for (Index i = 0; i < n; i += size) bundles.push_back(bundle(signals, i, std::min(size, n - i)));

  for (Index row = 0; row < std::ssize(bundles); ++row) {
    const Bundle& a = bundles[row];
    execution.for_each(row + 1, 50 * static_cast<double>((row + 1) * length), [&](Index column) {
      const Bundle& b = bundles[column];
      const auto counts = count_codes(a, b);
      for (Index i = a.first; i < a.first + a.size; ++i) {
        for (Index j = b.first; j < std::min(b.first + b.size, i); ++j) {
          visit(i, j, margin(counts, a.cells[i - a.first], b.cells[j - b.first]));
        }
      }
    });
    execution.poll();
  }
}

}  // namespace unbraid
