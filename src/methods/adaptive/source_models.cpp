#include "methods/adaptive/source_models.hpp"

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
  double entropy = 0;
  for (std::size_t k = 0; k < fitted.size(); k += is_complex_ ? 3 : 1) {
    if (!is_complex_) {
      entropy += fitted[k].entropy;
      scores_.push_back(std::move(fitted[k].score));
      continue;
    }
    const double by_parts = fitted[k].entropy + fitted[k + 1].entropy;
    const bool radial = fitted[k + 2].entropy < by_parts;
    entropy += std::min(by_parts, fitted[k + 2].entropy) / 2;
    scores_.push_back(std::move(fitted[radial ? k + 2 : k].score));
    scores_.push_back(std::move(fitted[k + 1].score));
  }
  return entropy;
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
