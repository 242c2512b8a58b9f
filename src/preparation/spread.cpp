// What the channels' covariance says before a fit: their scales, and the rank that a filter hid.
#include <algorithm>
#include <cmath>
#include <unbraid/preparation.hpp>

#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "whitening/channel_statistics.hpp"

namespace unbraid {
namespace {

// A filter can only lessen rounding noise. The rest allows for chance.
constexpr double kChance = 2;
// As a share of the stored variance: the errors of a filter that works in float32.
constexpr double kFilterErrors = 1e-12;

template <class Scalar>
ChannelStatistics<Scalar> statistics(const SampleStream& x, Execution& execution) {
  return channel_statistics<Scalar>(x, Pilot(x), execution);
}

}  // namespace

template <class Scalar>
Index rank_before_filtering(const BasicSampleSource<Scalar>& stored,
                            const BasicSampleSource<Scalar>& filtered, int n_threads,
                            const ProgressCallback& progress) {
  const Index n = filtered.n_channels();
  require(stored.n_channels() == n, "the stored data has ", stored.n_channels(),
          " channels, but the filtered data ", n);
  const Index n_empty = n - numerical_rank(stored, n_threads, progress);
  if (n_empty == 0) return n;

  Execution execution(n_threads, progress);
  const auto before = statistics<Scalar>(stored, execution);
  const auto after = statistics<Scalar>(filtered, execution);
  const Eigen::VectorXd change =
      (before.deviation.array() > 0).select(after.deviation.cwiseQuotient(before.deviation), 1);
  const double rounding = std::max(eigh(before.correlation).values(n_empty - 1), kFilterErrors);
  const Eigen::VectorXd variances =
      eigh<Scalar>(change.asDiagonal() * after.correlation * change.asDiagonal()).values;
  const Index n_above = (variances.array() > kChance * rounding).count();
  const Index rank = numerical_rank(filtered, n_threads, progress);
  // More cannot be rounding than was before: outliers or a change of unit spoilt the comparison.
  return std::min(rank, n_above >= rank - n_empty ? n_above : n - n_empty);
}

template <class Scalar>
Eigen::VectorXd sensor_gains(const BasicSampleSource<Scalar>& x, std::span<const Index> types,
                             int n_threads, const ProgressCallback& progress) {
  require(std::ssize(types) == x.n_channels(), "there are ", types.size(), " types for ",
          x.n_channels(), " channels");
  Execution execution(n_threads, progress);
  const Eigen::ArrayXd deviation = statistics<Scalar>(x, execution).deviation;
  const auto type = Eigen::ArrayX<Index>::Map(types.data(), x.n_channels());
  return Eigen::VectorXd::NullaryExpr(x.n_channels(), [&](Index c) {
    const Eigen::VectorXd alike = (type == type(c)).select(deviation, 0);
    const double size = alike.blueNorm();
    return size > 0 ? std::sqrt((type == type(c)).count()) / size : 1;
  });
}

template Index rank_before_filtering(const SampleSource&, const SampleSource&, int,
                                     const ProgressCallback&);
template Index rank_before_filtering(const ComplexSampleSource&, const ComplexSampleSource&, int,
                                     const ProgressCallback&);
template Eigen::VectorXd sensor_gains(const SampleSource&, std::span<const Index>, int,
                                      const ProgressCallback&);
template Eigen::VectorXd sensor_gains(const ComplexSampleSource&, std::span<const Index>, int,
                                      const ProgressCallback&);

}  // namespace unbraid
