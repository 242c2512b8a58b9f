// The innovation's density is fitted afresh for every candidate. Judged by variance alone, a filter
// would be chosen even where it blurs a sharp density, as that of a square wave.
#include "methods/temporal/choose_dynamics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "methods/adaptive/density_fit.hpp"
#include "passes/sums/innovation_score.hpp"

namespace unbraid {
namespace {

/// The best dynamics so far. Each trial changes all sources at once, and each keeps its better one.
class Search {
 public:
  Search(const Samples& sources, Index skipped)
      : sources_(sources),
        skipped_(skipped),
        best_(sources.n_signals()),
        lengths_(best_.size(), std::numeric_limits<double>::infinity()) {}

  /// `change(source, dynamics)` makes the candidate from the best so far.
  template <class Change>
  void trial(const Change& change) {
    std::vector<Dynamics> candidates = best_;
    std::vector<Index> changed;
    const Index parts = sources_.is_complex() ? 2 : 1;
    for (Index i = 0; i < std::ssize(best_); ++i) {
      change(i, candidates[i]);
      const Dynamics& candidate = candidates[i];
      const bool is_new = std::isinf(lengths_[i]) || candidate.depth != best_[i].depth ||
                          candidate.floor != best_[i].floor ||
                          candidate.filter.size() != best_[i].filter.size();
      if (is_new) changed.push_back(i);
    }
    if (changed.empty()) return;

    const auto [innovations, log_scale] = hold_innovations(sources_, candidates, skipped_);
    const Eigen::VectorXd entropies = marginal_entropies(innovations, changed);
    const auto count = static_cast<double>(innovations.size());
    for (Index k = 0; k < entropies.size(); ++k) {
      const Index i = changed[k];
      const Index n_parameters =
          parts * (candidates[i].filter.size() - 1) + (candidates[i].depth > 0 ? 2 : 0);
      const double length = entropies(k) + log_scale(i) +
                            static_cast<double>(n_parameters) * std::log(count) / (2 * count);
      if (length < lengths_[i]) {
        lengths_[i] = length;
        best_[i] = candidates[i];
      }
    }
  }

  [[nodiscard]] const std::vector<Dynamics>& best() const { return best_; }

 private:
  const Samples& sources_;
  Index skipped_;
  std::vector<Dynamics> best_;
  std::vector<double> lengths_;
};

}  // namespace

Eigen::VectorXd marginal_entropies(const Samples& signals, const std::vector<Index>& which) {
  const bool radial = signals.is_complex();
  std::vector<HistogramRequest> requests;
  requests.reserve(which.size());
  for (const Index i : which) requests.push_back({radial ? 2 * i : i, {0, 1.5, radial}});
  const std::vector<FittedDensity> densities = fit_densities(signals, requests);
  Eigen::VectorXd entropies(which.size());
  std::ranges::transform(densities, entropies.begin(), &FittedDensity::entropy);
  return entropies;
}

std::vector<Dynamics> choose_dynamics(const Samples& sources,
                                      const std::vector<FilterChoice>& filters, Index skipped) {
  Search search(sources, skipped);
  search.trial([&](Index i, Dynamics& dynamics) { dynamics.filter = filters[i].white; });
  search.trial([&](Index i, Dynamics& dynamics) { dynamics.filter = filters[i].predictive; });
  for (const int depth : {2, 3, 4}) {
    search.trial([&](Index, Dynamics& dynamics) {
      dynamics.depth = depth;
      dynamics.floor = 0.03;
    });
  }
  for (const double floor : {0.001, 0.3}) {
    search.trial(
        [&](Index, Dynamics& dynamics) { dynamics.floor = dynamics.depth > 0 ? floor : 0; });
  }
  // Bursts can hide a filter's worth until the loudness is taken out, or fake it.
  search.trial([&](Index i, Dynamics& dynamics) {
    if (dynamics.depth == 0) return;
    dynamics.filter = dynamics.filter.size() > 1 ? filters[i].white : filters[i].predictive;
  });
  return search.best();
}

}  // namespace unbraid
