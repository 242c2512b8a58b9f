#include "whitening/channel_statistics.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/require.hpp"
#include "passes/sums/covariance.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

// A centre this many variances from the mean costs enough digits to be worth a second pass.
constexpr double kFarCentre = 16;

// A power of two a channel that keeps the squares within range, whatever the units.
Eigen::VectorXd range_scale(const Pilot& pilot, Index n_channels) {
  const Eigen::Map<const Eigen::MatrixXd> channels(pilot.values.data(),
                                                   pilot.values.size() / n_channels, n_channels);
  const Eigen::VectorXd sizes = channels.cwiseAbs().colwise().maxCoeff();
  const double fallback = sizes.maxCoeff() > 0 ? sizes.maxCoeff() : 1;
  return sizes.unaryExpr([&](double size) {
    return std::ldexp(1.0, -std::clamp(std::ilogb(size > 0 ? size : fallback), -1000, 1000));
  });
}

}  // namespace

template <class Scalar>
CentredMoments<Scalar> centred_moments(const Samples& samples) {
  const Moments sums = moments(samples, Precision::float64);
  CentredMoments<Scalar> centred{by_channel<Scalar>(sums.mean), of_signals<Scalar>(sums.second)};
  centred.covariance.noalias() -= centred.mean * centred.mean.adjoint();
  return centred;
}

template <class Scalar>
Samples standardise(const SampleStream& x, const Vector<Scalar>& mean, const Eigen::VectorXd& scale,
                    Execution& execution) {
  const Eigen::VectorXd row_scale =
      scale.transpose().replicate(kIsComplex<Scalar> ? 2 : 1, 1).reshaped();
  return Samples(x, execution).standardised(by_row(mean), row_scale);
}

template <class Scalar>
ChannelStatistics<Scalar> channel_statistics(const SampleStream& x, const Pilot& pilot,
                                             Execution& execution) {
  const Eigen::VectorXd scale = range_scale(pilot, x.n_channels());
  Vector<Scalar> mean = by_channel<Scalar>(pilot.centre);
  Matrix<Scalar> covariance;
  for (int attempt = 0; attempt < 2; ++attempt) {
    auto [shift, found] = centred_moments<Scalar>(standardise(x, mean, scale, execution));
    covariance = std::move(found);
    if (!covariance.diagonal().allFinite()) {
      require_finite(x);
      refuse("some values are over 1e150 times the rest of their channel; remove them");
    }
    mean += scale.cwiseInverse().asDiagonal() * shift;
    if ((shift.array().abs2() <= kFarCentre * covariance.diagonal().real().array()).all()) break;
  }
  const Eigen::VectorXd deviation = covariance.diagonal().real().cwiseMax(0).cwiseSqrt();
  const Eigen::VectorXd inverse = reciprocal(deviation);
  return {mean, deviation.cwiseQuotient(scale),
          inverse.asDiagonal() * covariance * inverse.asDiagonal()};
}

template CentredMoments<double> centred_moments(const Samples&);
template CentredMoments<Complex> centred_moments(const Samples&);
template Samples standardise(const SampleStream&, const Vector<double>&, const Eigen::VectorXd&,
                             Execution&);
template Samples standardise(const SampleStream&, const Vector<Complex>&, const Eigen::VectorXd&,
                             Execution&);
template ChannelStatistics<double> channel_statistics(const SampleStream&, const Pilot&,
                                                      Execution&);
template ChannelStatistics<Complex> channel_statistics(const SampleStream&, const Pilot&,
                                                       Execution&);

}  // namespace unbraid
