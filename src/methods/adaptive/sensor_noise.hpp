// Sensor noise that is correlated between the outputs.
//
// A sharp density draws its information from a narrow band, which may hold only noise. The plain
// likelihood then gains by blending sources so as to decorrelate that noise. Noise of covariance N
// shows in the scores, as E[ψ_i ψ_j] ≈ κ_i κ_j N_ij with κ = E[ψ′], and adds κ_i N_ij to the
// gradient E[ψ_i y_j]. So it can be measured, priced and taken out.
#pragma once

#include "methods/adaptive/source_models.hpp"
#include "passes/sums/score.hpp"

namespace unbraid {

class SensorNoise {
 public:
  /// No noise.
  SensorNoise() = default;
  /// The noise between the outputs of `w` on `z`, to which `models` were just fitted. None unless
  /// two of them are sharp, and describing it saves more than it costs. `w` acts on the real rows.
  SensorNoise(const Samples& z, const Eigen::MatrixXd& w, const SourceModels& models);

  /// By how much it shortens the description, in nats a sample and real dimension.
  [[nodiscard]] double saving() const { return saving_; }

  /// Takes the noise's pull out of the moments at `w`, which is near the first.
  void discount(ScoreMoments& moments, const Eigen::MatrixXd& w) const;

 private:
  double saving_ = 0;
  /// Rows a source.
  Index parts_ = 1;
  /// κ_i N_ij, or empty; and the inverse of the matrix at which it was measured.
  Eigen::MatrixXd bias_, mixing_;
};

}  // namespace unbraid
