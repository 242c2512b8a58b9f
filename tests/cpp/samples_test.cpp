// The driver and the product kernels, against plain Eigen.
#include "passes/samples.hpp"

#include "every_instruction_set.hpp"
#include "numeric/dense.hpp"
#include "numeric/inner_products.hpp"
#include "passes/sums/covariance.hpp"

namespace unbraid::test {
namespace {

using Eigen::MatrixXd;
using Driver = EveryInstructionSet;
template <class Scalar>
using RowMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// `y` is samples × rows.
void expect_moments(const Samples& samples, const MatrixXd& y, Precision precision, double bound) {
  const Moments found = moments(samples, precision);
  const MatrixXd second = y.transpose() * y / y.rows();
  const double scale = 1 + second.maxCoeff();
  EXPECT_LT(largest_difference(found.second, second), bound * scale);
  EXPECT_LT(largest_difference(found.mean, y.colwise().mean().transpose()), bound * scale);
}

/// A source that hands out copies, as a file would.
class Streamed final : public SampleSource {
 public:
  explicit Streamed(MatrixXd x) : x_(std::move(x)) {}
  [[nodiscard]] Index n_samples() const override { return x_.rows(); }
  [[nodiscard]] Index n_channels() const override { return x_.cols(); }
  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    return SampleBlock::owning(MatrixXd(x_.middleRows(first, count)));
  }

 private:
  MatrixXd x_;
};

TEST_P(Driver, ProjectsAndSumsEveryLayoutAndAwkwardSize) {
  Execution execution;
  for (const Index channels : {1, 2, 3, 4, 5, 7, 13, 33}) {
    for (const Index size : {1, 15, 17, 513, 1100}) {
      SCOPED_TRACE(testing::Message() << size << " x " << channels);
      const Eigen::MatrixXf floats = normal_matrix(size, channels, 1).cast<float>();
      const MatrixXd x = floats.cast<double>();
      const MatrixXd w = normal_matrix(channels / 2 + 2, channels, 2);
      const Eigen::VectorXd centre = normal_matrix(channels, 1, 3);
      const Eigen::VectorXd scale = normal_matrix(channels, 1, 4);
      const MatrixXd y = (x.rowwise() - centre.transpose()) * scale.asDiagonal() * w.transpose();
      const auto check = [&](const SampleStream& source) {
        const Samples view = Samples(source, execution).standardised(centre, scale).projected(w);
        expect_moments(view, y, Precision::float64, 1e-13);
        expect_moments(view, y, Precision::float32, 2e-6);
        expect_moments(view.precise().cached(), y, Precision::float64, 2e-6);
      };
      check(as_source(x));
      check(as_source(floats));
      check(as_source(RowMajor<double>(x)));
      check(as_source(RowMajor<float>(floats)));
      check(Streamed(x));
    }
  }
}

TEST_P(Driver, WritesEveryLayout) {
  Execution execution;
  for (const Index channels : {1, 2, 3, 4, 6, 11}) {
    const MatrixXd x = normal_matrix(531, channels, 1);
    const Eigen::VectorXd offset = normal_matrix(channels, 1, 2);
    const MatrixXd shifted = x.rowwise() + offset.transpose();
    const auto source = as_source(x);
    const Samples samples(source, execution);
    const auto check = [&](auto out, double bound) {
      samples.write(OutputBlock::view(out), offset);
      EXPECT_LT(largest_difference(out.template cast<double>(), shifted), bound);
      samples.write(OutputBlock::view(out), {}, Samples::Write::subtract);
      EXPECT_LT(largest_difference(out.template cast<double>(), shifted - x), bound);
    };
    check(MatrixXd(531, channels), 1e-14);
    check(RowMajor<double>(531, channels), 1e-14);
    check(RowMajor<float>(531, channels), 2e-6);
  }
}

TEST_P(Driver, ComplexSignalsAreInterleavedRows) {
  Execution execution;
  const Eigen::MatrixXcd x = normal_matrix(700, 5, 1) + Complex(0, 1) * normal_matrix(700, 5, 2);
  const Eigen::MatrixXcd w = normal_matrix(3, 5, 3) + Complex(0, 1) * normal_matrix(3, 5, 4);
  const Eigen::MatrixXcd y = x * w.transpose();
  const auto check = [&](const SampleStream& source) {
    const MatrixXd real =
        moments(Samples(source, execution).projected(w), Precision::float64).second;
    EXPECT_LT(largest_difference(hermitian_moments(real), y.transpose() * y.conjugate() / 700),
              1e-12);
    EXPECT_LT(largest_difference(plain_moments(real), y.transpose() * y / 700), 1e-12);
  };
  check(as_source(x));
  check(as_source(RowMajor<Complex>(x)));
}

TEST_P(Driver, MultipliesSmallMatrices) {
  for (const Index size : {1, 7, 8, 17, 50}) {
    const MatrixXd a = normal_matrix(size, size + 3, 1);
    const MatrixXd b = normal_matrix(size + 3, size + 1, 2);
    EXPECT_LT(largest_difference(multiply(a, b), a * b), 1e-12);
    const Eigen::MatrixXcd c = a + Complex(0, 1) * normal_matrix(size, size + 3, 3);
    const Eigen::MatrixXcd d = b + Complex(0, 1) * normal_matrix(size + 3, size + 1, 4);
    EXPECT_LT(largest_difference(multiply(c, d), c * d), 1e-12);
  }
}

TEST_P(Driver, TakesInnerProductsAcrossTasksAndSpans) {
  const Execution execution(2);
  const SignalRows a = normal_matrix(101, 160, 1).cast<float>();
  const SignalRows b = normal_matrix(53, 176, 2).cast<float>();
  const MatrixXd plain = a.cast<double>() * b.leftCols(160).cast<double>().transpose();
  EXPECT_LT(largest_difference(inner_products(a, b.leftCols(160), 64, execution), plain), 1e-4);
}

INSTANTIATE_TEST_SUITE_P(Sets, Driver, every_instruction_set());

TEST(Samples, SlicesOfACacheStartAnywhere) {
  Execution execution;
  // Large enough that the cache leaves out its end.
  const MatrixXd x = normal_matrix(450000, 5, 1);
  const MatrixXd w = normal_matrix(3, 5, 2);
  const auto source = as_source(x);
  const Samples cached = Samples(source, execution).cached().projected(w);
  for (const Index first : {0, 5, 393001, 440003}) {
    const MatrixXd y = x.middleRows(first, 3000) * w.transpose();
    const MatrixXd found = cached.slice(first, 3000).collect().transpose().cast<double>();
    EXPECT_LT(largest_difference(found, y), 1e-5) << first;
  }
}

TEST(Samples, SubsamplesAreRunsSpreadOverTheData) {
  Execution execution;
  const MatrixXd ramp = Eigen::VectorXd::LinSpaced(100000, 0, 99999);
  const Streamed streamed(ramp);
  const auto in_memory = as_source(ramp);
  const SignalRows picked = Samples(streamed, execution).subsample(5000, 7, 50).collect();
  ASSERT_EQ(picked.cols(), 5000);
  for (Index t = 0; t < 5000; ++t) {
    EXPECT_EQ(static_cast<Index>(picked(0, t)) / 1000, t / 50);
    EXPECT_EQ(picked(0, t) - picked(0, t / 50 * 50), static_cast<float>(t % 50));
  }
  EXPECT_EQ(Samples(in_memory, execution).cached().subsample(5000, 7, 50).collect(), picked);
}

TEST(Samples, SumsHaveTheSameBitsOnAnyNumberOfThreads) {
  const MatrixXd x = normal_matrix(100003, 9, 1);
  const auto source = as_source(x);
  const auto second = [&](int n_threads) {
    Execution execution(n_threads);
    return moments(Samples(source, execution), Precision::float32).second;
  };
  EXPECT_EQ(second(1), second(2));
  EXPECT_EQ(second(1), second(5));
}

TEST(Samples, ALargeOffsetCancelsExactly) {
  Execution execution;
  const Eigen::MatrixXf x = (normal_matrix(999, 4, 1).array() + 1e5).cast<float>();
  const Eigen::VectorXd centre = x.cast<double>().colwise().mean();
  const auto source = as_source(x);
  expect_moments(Samples(source, execution).standardised(centre, Eigen::VectorXd::Ones(4)),
                 x.cast<double>().rowwise() - centre.transpose(), Precision::float32, 1e-6);
}

}  // namespace
}  // namespace unbraid::test
