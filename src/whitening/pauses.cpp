#include "whitening/pauses.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "numeric/dense.hpp"
#include "passes/blocks.hpp"
#include "passes/samples.hpp"
#include "whitening/abridged.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

constexpr Index kSpan = 32;
constexpr Index kProbes = 128;
// Of an output's mean power: 12 dB down.
constexpr double kFaint = 0.06;
// Where less is left, the loud part is an event and no recording.
constexpr double kMostPauses = 0.9;
// How much more seldom than independence predicts an output must be faint while others sound.
constexpr double kMostAlone = 0.25;

/// Where the outputs lie in a pause, which is not at the mean of a skewed source.
struct Rest {
  /// One entry a row.
  Eigen::RowVectorXd point;
  /// The energy about that point under which a span is faint, one entry an output.
  Eigen::RowVectorXd limits;
};

// Spans × outputs, from samples × rows.
Eigen::ArrayXXd energies(const Eigen::MatrixXd& y, const Eigen::RowVectorXd& centre, Index n) {
  const Index parts = y.cols() / n;
  Eigen::ArrayXXd sums = Eigen::ArrayXXd::Zero(y.rows() / kSpan, n);
  for (Index r = 0; r < y.cols(); ++r) {
    for (Index s = 0; s < sums.rows(); ++s) {
      sums(s, r / parts) += (y.col(r).segment<kSpan>(s * kSpan).array() - centre(r)).square().sum();
    }
  }
  return sums;
}

// 1 where an output is faint in a span, else 0.
Eigen::ArrayXXd faint_spans(const Eigen::MatrixXd& y, const Rest& rest) {
  const Eigen::ArrayXXd sums = energies(y, rest.point, rest.limits.size());
  return (sums < rest.limits.array().replicate(sums.rows(), 1)).cast<double>();
}

// The stillest span is in a pause, if any is.
Rest likely_rest(const Eigen::MatrixXd& y, Index n) {
  const Eigen::RowVectorXd power = energies(y, y.colwise().mean(), n).colwise().mean();
  Eigen::VectorXd unrest = Eigen::VectorXd::Zero(y.rows() / kSpan);
  for (Index r = 0; r < y.cols(); ++r) {
    for (Index s = 0; s < unrest.size(); ++s) {
      const auto span = y.col(r).segment<kSpan>(s * kSpan).array();
      unrest(s) += (span - span.mean()).square().sum() / power(r * n / y.cols());
    }
  }
  const Index stillest = std::ranges::min_element(unrest) - unrest.begin();
  return {y.middleRows(stillest * kSpan, kSpan).colwise().mean(), kFaint * power};
}

// Independent sources also pause together at times, but then each does so on its own as well.
bool share_pauses(const Eigen::ArrayXXd& faint) {
  const auto spans = static_cast<double>(faint.rows());
  const Eigen::ArrayXd n_sounding = (1 - faint).rowwise().sum();
  const auto pauses = static_cast<double>((n_sounding == 0).count());
  if (pauses < 2 || pauses > kMostPauses * spans) return false;
  for (Index i = 0; i < faint.cols(); ++i) {
    const double alone = faint.col(i).sum() - pauses;
    const auto others_sound = static_cast<double>((n_sounding > 1 - faint.col(i)).count());
    if (alone < kMostAlone * faint.col(i).mean() * others_sound) return true;
  }
  return false;
}

// Spans spread over the data, which spare ordinary data the scan.
SampleBlock probes(const SampleStream& x) {
  const Index count = std::min(kProbes, x.n_samples() / kSpan);
  std::vector<Index> positions(count * kSpan);
  for (Index k = 0; k < count; ++k) {
    const auto first = positions.begin() + k * kSpan;
    std::iota(first, first + kSpan, k * x.n_samples() / count);
  }
  SampleBlock block = x.gather(positions);
  check_block(x, block, std::ssize(positions));
  return block;
}

// A cut takes a span more on each side, in which the pause begins or ends.
Kept scan(const SampleStream& x, const Eigen::MatrixXd& to_outputs, const Rest& rest,
          Execution& execution) {
  const Index length = x.n_samples();
  Kept kept;
  Index kept_from = 0;
  Index pause_start = 0;
  const auto end_pause = [&](Index end) {
    if (end - pause_start >= shortest_cut(x)) {
      kept.n_samples += std::max<Index>(pause_start - kSpan - kept_from, 0);
      kept_from = std::min(end + kSpan, length);
      kept.stretches.push_back({kept_from, kept.n_samples});
    }
    pause_start = end + kSpan;
  };
  const Index step = read_length(x) / kSpan * kSpan;
  for (Index first = 0; first + kSpan <= length; first += step) {
    const SampleBlock block = checked_read(x, first, std::min(step, length - first));
    const Eigen::ArrayXXd faint = faint_spans(multiply(real_columns(block), to_outputs), rest);
    for (Index s = 0; s < faint.rows(); ++s) {
      if (faint.row(s).minCoeff() == 0) end_pause(first + s * kSpan);
    }
    execution.poll();
  }
  end_pause(length / kSpan * kSpan);
  kept.n_samples += length - kept_from;
  return kept;
}

}  // namespace

template <class Scalar>
std::unique_ptr<BasicSampleSource<Scalar>> without_pauses(const SampleStream& x,
                                                          const Matrix<Scalar>& unmixing,
                                                          Execution& execution) {
  if (unmixing.rows() < 2 || !may_abridge(x)) return nullptr;
  Eigen::MatrixXd to_outputs;
  if constexpr (kIsComplex<Scalar>) {
    to_outputs = as_real(unmixing).transpose();
  } else {
    to_outputs = unmixing.transpose();
  }
  const Eigen::MatrixXd y = multiply(real_columns(probes(x)), to_outputs);
  const Rest rest = likely_rest(y, unmixing.rows());
  if (!share_pauses(faint_spans(y, rest))) return nullptr;
  return abridged<Scalar>(x, scan(x, to_outputs, rest, execution), execution);
}

template std::unique_ptr<SampleSource> without_pauses(const SampleStream&, const Matrix<double>&,
                                                      Execution&);
template std::unique_ptr<ComplexSampleSource> without_pauses(const SampleStream&,
                                                             const Matrix<Complex>&, Execution&);

}  // namespace unbraid
