#include "rooms/variances.hpp"

#include <random>

#include "kernels/bin_powers.hpp"

namespace unbraid::rooms {
namespace {

using kernels::active;
using kernels::BinPowerKernels;
using kernels::kSpectra;
using kernels::LowRankVariance;

constexpr Index kStripsInTask = 8;
// Of a source's mean power in a bin. Without a floor, a few silent frames would decide.
constexpr float kFloor = 1e-3F;
constexpr float kFactorFloor = 1e-4F;
constexpr float kLeastGain = 1e-6F;
// The say of a frame's own power: 2 / (2 + ν) for Student's t with ν degrees of freedom.
constexpr float kOwnShare = 0.2F;
// Bins on either side. Narrow enough to follow one harmonic of a voice.
constexpr float kBandReach = 6;

void fill_weights(const LowRankVariance& variance, float own, const SourcePowers& powers,
                  Index strip, Index source, BinReals* weights) {
  active<BinPowerKernels>().weights(variance, powers.row(strip, source), own,
                                    powers.used->flags.data(), powers.n_frames(), weights);
}

}  // namespace

Eigen::MatrixXf envelopes(const SourcePowers& powers, Index source, Index n_strips,
                          const Execution& execution) {
  Eigen::MatrixXf means(powers.n_frames(), n_strips);
  const BinReals share = in_every_bin(1.0F / kStrip);
  for_each_strip(n_strips, powers.n_frames(), execution, [&](Index strip, Scratch&) {
    const BinReals* row = powers.row(strip, source);
    active<BinPowerKernels>().envelope({&row, 1}, &share, means.rows(), means.col(strip).data());
  });
  return means;
}

Weigh broadband_variance(const SourcePowers& powers, Index n_strips, float exponent,
                         const Execution& execution) {
  Eigen::MatrixXf variances = Eigen::MatrixXf::Zero(powers.n_frames(), powers.n_sources());
  for (Index n = 0; n < powers.n_sources(); ++n) {
    const Eigen::MatrixXf means = envelopes(powers, n, n_strips, execution);
    for (const auto& strip : means.colwise()) variances.col(n) += strip / n_strips;
  }
  variances = variances.array().pow(exponent);
  return [&powers, variances](Index strip, Index source, BinReals* weights) {
    const BinReals flat = in_every_bin(1);
    fill_weights({&flat, variances.col(source).data(), 1, kFloor}, 0, powers, strip, source,
                 weights);
  };
}

Weigh band_variance(const SourcePowers& powers, Index n_strips, const Execution& execution) {
  std::vector<Eigen::MatrixXf> means;
  for (Index n = 0; n < powers.n_sources(); ++n) {
    means.push_back(envelopes(powers, n, std::min(n_strips + 1, powers.n_strips()), execution));
  }
  return [&powers, means = std::move(means)](Index strip, Index source, BinReals* weights) {
    // How much of each bin's window lies in the strip below, in its own, and in the one above.
    BinReals shares[3];
    const Lanes place = Lanes::LinSpaced(0, kStrip - 1) + 0.5F;
    lanes(shares[0]) = (kBandReach - place).max(0) / (2 * kBandReach);
    lanes(shares[2]) = (kBandReach + place - kStrip).max(0) / (2 * kBandReach);
    lanes(shares[1]) = 1 - lanes(shares[0]) - lanes(shares[2]);
    const Eigen::MatrixXf& mean = means[source];
    Eigen::Matrix3Xf gains(3, mean.rows());
    for (const Index side : {0, 1, 2}) {
      gains.row(side) = mean.col(std::clamp<Index>(strip + side - 1, 0, mean.cols() - 1));
    }
    fill_weights({shares, gains.data(), 3, kFloor}, kOwnShare, powers, strip, source, weights);
  };
}

FactorisedVariance::FactorisedVariance(const SourcePowers& powers, const Execution& execution)
    : powers_(&powers) {
  std::minstd_rand random;
  const auto draw = [&] { return 0.1F + static_cast<float>(random()) / std::minstd_rand::max(); };
  for (Index n = 0; n < powers.n_sources(); ++n) {
    Strips<BinReals>& spectra = spectra_.emplace_back(powers.n_strips(), kSpectra);
    Eigen::ArrayXXf& gains = gains_.emplace_back(kSpectra, powers.n_frames());
    std::fill_n(spectra[0], powers.n_strips() * kSpectra, in_every_bin(1.0F / kSpectra));
    const Eigen::MatrixXf means = envelopes(powers, n, powers.n_strips(), execution);
    for (Index t = 0; t < gains.cols(); ++t) {
      const float level = means.row(t).mean() + kFloor;
      for (float& gain : gains.col(t)) gain = level * draw();
    }
  }
}

void FactorisedVariance::update(Index n_strips, const Execution& execution) {
  const auto& kernel = active<BinPowerKernels>();
  const Index n_frames = powers_->n_frames();
  const Index n_sources = powers_->n_sources();
  const Index n_groups = (n_strips + kStripsInTask - 1) / kStripsInTask;
  Eigen::ArrayXXf sums(2 * kSpectra * n_frames, n_groups * n_sources);
  const Index products = kStripsInTask * kSpectra * n_frames;
  for_each_strip(sums.cols(), products, execution, [&](Index task, Scratch&) {
    const Index n = task / n_groups;
    const Index first = task % n_groups * kStripsInTask;
    const Index count = std::min(kStripsInTask, n_strips - first);
    for (Index strip = first; strip < first + count; ++strip) {
      kernel.update_spectra({spectra_[n][strip], gains_[n].data(), kSpectra, kFactorFloor},
                            powers_->row(strip, n), kOwnShare, powers_->used->flags.data(),
                            n_frames, spectra_[n][strip]);
    }
    kernel.gain_sums({spectra_[n][first], gains_[n].data(), kSpectra, kFactorFloor},
                     powers_->row(first, n), kOwnShare, count, powers_->cells.size(), n_frames,
                     sums.col(task).data());
  });
  for (Index n = 0; n < n_sources; ++n) {
    auto total = sums.col(n * n_groups);
    for (Index group = 1; group < n_groups; ++group) total += sums.col(n * n_groups + group);
    const auto slopes = total.reshaped(2 * kSpectra, n_frames);
    gains_[n] =
        (gains_[n] * slopes.topRows(kSpectra) / slopes.bottomRows(kSpectra)).max(kLeastGain);
  }
}

Weigh FactorisedVariance::weigh() const {
  return [this](Index strip, Index source, BinReals* weights) {
    fill_weights({spectra_[source][strip], gains_[source].data(), kSpectra, kFloor}, kOwnShare,
                 *powers_, strip, source, weights);
  };
}

}  // namespace unbraid::rooms
