#include "methods/adaptive/source_models.hpp"

#include <cmath>
#include <numbers>

#include "numeric/aligning_turn.hpp"

namespace unbraid {

SourceModels::SourceModels(Index n_sources, bool is_complex) : is_complex_(is_complex) {
  // These grids suit a Gaussian of unit variance.
  for (Index i = 0; i < n_sources; ++i) {
    if (is_complex) {
      requests_.push_back({2 * i, {0, 2}});
      requests_.push_back({2 * i + 1, {0, 2}});
      requests_.push_back({2 * i, {0.9, 3, true}});
    } else {
      requests_.push_back({i, {0, 1.5}});
    }
  }
  plain_requests_ = requests_;
}

double SourceModels::refit(const Samples& sources, bool blurred) {
  std::vector<FittedDensity> fitted =
      blurred ? fit_blurred_densities(sources, plain_requests_) : fit_densities(sources, requests_);
  scores_.clear();
  bulks_.clear();
  const auto choose = [&](Index k) {
    scores_.push_back(std::move(fitted[k].score));
    bulks_.emplace_back(fitted[k].low, fitted[k].high);
  };
  Eigen::VectorXd entropies(sources.n_signals());
  for (Index i = 0; i < entropies.size(); ++i) {
    if (!is_complex_) {
      entropies(i) = fitted[i].entropy;
      choose(i);
      continue;
    }
    const Index k = 3 * i;
    const double by_parts = fitted[k].entropy + fitted[k + 1].entropy;
    const bool radial = fitted[k + 2].entropy < by_parts;
    entropies(i) = std::min(by_parts, fitted[k + 2].entropy) / 2;
    choose(radial ? k + 2 : k);
    choose(k + 1);
  }
  const double variance = is_complex_ ? 0.5 : 1;
  negentropies_ =
      std::log(2 * std::numbers::pi * std::numbers::e * variance) / 2 - entropies.array();
  return entropies.sum();
}

std::vector<Index> SourceModels::rows_sharper_than(double bits) const {
  std::vector<Index> rows;
  for (Index r = 0; r < std::ssize(scores_); ++r) {
    if (negentropies_(is_complex_ ? r / 2 : r) > bits * std::numbers::ln2) rows.push_back(r);
  }
  return rows;
}

bool SourceModels::is_peaked(Index source) const {
  constexpr double kGaussianBulk = 3.07;
  return bulks_[source].second - bulks_[source].first < kGaussianBulk / 2;
}

void SourceModels::stiffen_tails() {
  for (const Index r : rows_sharper_than(kSharpBits)) {
    Score& score = scores_[r];
    std::vector<double>& psi = score.values;
    const auto place = [&](std::size_t k) { return score.grid.edge(score.knots[k]); };
    for (std::size_t k = 1; k < psi.size(); ++k) {
      if (place(k) > bulks_[r].second) psi[k] = std::max(psi[k], psi[k - 1]);
    }
    for (std::size_t k = psi.size() - 1; k-- > 0 && !score.grid.radial;) {
      if (place(k) < bulks_[r].first) psi[k] = std::min(psi[k], psi[k + 1]);
    }
  }
}

Vector<Complex> aligning_phases(const Samples& sources, std::uint64_t seed) {
  const SignalRows y = sources.subsample(4096, seed).collect();
  Vector<Complex> phases(sources.n_signals());
  for (Index i = 0; i < phases.size(); ++i) {
    phases(i) = aligning_turn(y.row(2 * i), y.row(2 * i + 1));
  }
  return phases;
}

}  // namespace unbraid
