// What is known of the samples besides their values: breaks, weights and a shared level.
#pragma once

#include <span>
#include <tuple>
#include <unbraid/types.hpp>
#include <vector>

namespace unbraid {

/// Turns each sample x into rest + gain · (x − rest), with one gain for each `cell` samples.
struct Levelling {
  Eigen::VectorXf gains = {};
  /// One entry a real row.
  Eigen::VectorXd rest = {};
  Index cell = 1;

  auto fields(this auto& self) { return std::tie(self.gains, self.rest, self.cell); }
};

struct Timeline {
  /// The samples that do not follow on from the one before, ascending. They begin a stretch.
  std::vector<Index> breaks = {};
  /// One a sample, with a mean of 1. Empty if all are equal.
  Eigen::VectorXd weights = {};
  Levelling levelling = {};

  auto fields(this auto& self) { return std::tie(self.breaks, self.weights, self.levelling); }

  /// The stretch that holds `sample`. The last one never ends.
  [[nodiscard]] Span stretch_of(Index sample) const;
  /// The breaks and weights of these ascending spans, joined. Each new span makes a break.
  [[nodiscard]] Timeline within(std::span<const Span> spans) const;
};

}  // namespace unbraid
