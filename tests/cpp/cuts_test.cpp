// Finding stretches to cut, and passes on what is left.
#include <gtest/gtest.h>

#include <algorithm>

#include "passes/abridged.hpp"
#include "passes/sums/activity.hpp"
#include "passes/sums/covariance.hpp"

namespace unbraid {
namespace {

/// Sums its passes over chunks of 700 samples, as workers would.
class Chunked final : public SampleSource {
 public:
  explicit Chunked(const Eigen::MatrixXd& x) : x_(SampleBlock::view(x)) {}

  [[nodiscard]] Index n_samples() const override { return x_.n_samples; }
  [[nodiscard]] Index n_channels() const override { return x_.n_channels; }
  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    return slice(x_, first, count);
  }
  [[nodiscard]] std::vector<double> reduce(const RemotePass& pass) const override {
    std::vector<double> total;
    const Index end = pass.first + pass.count;
    for (Index first = pass.first; first < end; first += 700) {
      const Index earlier = std::min(pass.history, first - pass.first);
      const SampleBlock chunk = read(first - earlier, earlier + std::min<Index>(700, end - first));
      const std::vector<double> sums = run_remote_pass(pass.recipe, chunk, first, earlier);
      total.resize(sums.size());
      std::ranges::transform(total, sums, total.begin(), std::plus{});
    }
    return total;
  }

 private:
  SampleBlock x_;
};

TEST(Cuts, LoudnessMatchesThePlainFilterHereAndOnWorkers) {
  Eigen::MatrixXd x = Eigen::MatrixXd::Random(3001, 4);
  x.row(699).setConstant(50);
  x(2000, 1) = 50;
  const Eigen::ArrayXd power =
      (x.bottomRows(3000) - 0.5 * x.topRows(3000)).rowwise().squaredNorm() / 4;
  Execution execution(2);
  const auto local = as_source(x);
  const Chunked remote(x);
  for (const SampleStream* source : std::initializer_list<const SampleStream*>{&local, &remote}) {
    const Loudness found = loudness_of({*source, execution}, Eigen::Vector2d(1, -0.5), x.rows());
    EXPECT_EQ(found.counts(0), 0);
    EXPECT_TRUE(found.power.tail(3000).isApprox(power, 1e-5));
    // An event in all the signals, and its echo in the filter; but not one in a single signal.
    EXPECT_EQ(found.far.sum(), 2);
    EXPECT_EQ(found.far.segment(699, 2).sum(), 2);
    EXPECT_LT(found.excess(2000), 0);
  }
}

TEST(Cuts, ChangesAreCountedByCell) {
  constexpr Index kLength = 600'001;
  Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(kLength, 0, 1);
  x.segment(10, 9).setConstant(7);
  Execution execution(2);
  const auto source = as_source(x);
  Eigen::VectorXd expected = Eigen::VectorXd::Constant(200'001, 3);
  expected.segment(3, 4) << 2, 0, 0, 2;
  expected(200'000) = 1;
  const auto [cell, counts] = count_changes({source, execution});
  EXPECT_EQ(cell, 3);
  EXPECT_EQ(counts.matrix(), expected);
}

TEST(Cuts, PassesSeeOnlyTheKeptSamplesHereAndOnWorkers) {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(5000, 3);
  Kept outer;
  Kept inner;
  std::vector<Index> rows;
  // The second cut takes whole chunks.
  for (const auto& [first, end] : {std::pair{3, 650}, {651, 720}, {2900, 4999}}) {
    outer.add(first, end);
    for (Index t = first; t < end; ++t) rows.push_back(t);
  }
  inner.add(0, 100);
  inner.add(700, outer.size());
  rows.erase(rows.begin() + 100, rows.begin() + 700);
  const Eigen::MatrixXd kept = x(rows, Eigen::placeholders::all).middleRows(20, 2000);

  Execution execution(2);
  for (const auto& whole : std::vector<std::shared_ptr<const SampleStream>>{
           std::make_shared<MemorySource<double>>(as_source(x)), std::make_shared<Chunked>(x)}) {
    const auto source = abridged(abridged(whole, outer), inner);
    ASSERT_EQ(source->n_samples(), std::ssize(rows));
    const Moments found = moments(Samples(*source, execution).slice(20, 2000), Precision::float64);
    EXPECT_EQ(timeline_of(*source)->breaks, (std::vector<Index>{100, 116}));
    EXPECT_EQ(missing_spans(*source),
              (std::vector<Span>{{0, 3}, {103, 704}, {720, 2900}, {4999, 5000}}));
    EXPECT_TRUE(found.second.isApprox(kept.transpose() * kept / 2000, 1e-12));
  }
}

}  // namespace
}  // namespace unbraid
