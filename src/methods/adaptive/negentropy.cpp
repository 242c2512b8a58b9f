#include "methods/adaptive/negentropy.hpp"

#include <numbers>

#include "methods/adaptive/source_models.hpp"

namespace unbraid {

double negentropy(const Samples& signals) {
  const Samples aligned =
      signals.is_complex()
          ? signals.projected(Matrix<Complex>(aligning_phases(signals, 0).asDiagonal()))
          : signals;
  const double variance = signals.is_complex() ? 0.5 : 1;
  const double gaussian = std::log(2 * std::numbers::pi * std::numbers::e * variance) / 2;
  return static_cast<double>(signals.n_signals()) * gaussian -
         SourceModels(signals.n_signals(), signals.is_complex()).refit(aligned, false);
}

}  // namespace unbraid
