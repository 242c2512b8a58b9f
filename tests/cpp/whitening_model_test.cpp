#include <gtest/gtest.h>

#include <unbraid/whitening_model.hpp>

namespace unbraid {
namespace {

TEST(WhiteningModel, GivesWhiteSignalsThatSpanTheData) {
  const Eigen::MatrixXd sources = Eigen::MatrixXd::Random(1000, 3);
  const Eigen::MatrixXd x = sources.lazyProduct(Eigen::MatrixXd::Random(3, 5)).array() + 7;
  const Model model = whitening_model<double>(as_source(x));
  const Eigen::MatrixXd white = model.transform(x);
  EXPECT_EQ(model.rank, 3);
  EXPECT_TRUE((white.transpose().lazyProduct(white) / 1000).eval().isIdentity(1e-9));
  EXPECT_TRUE(model.inverse_transform(white).isApprox(x, 1e-9));
  EXPECT_NEAR(model.explained_variance_ratio.sum(), 1, 1e-9);
  EXPECT_EQ(whitening_model<double>(as_source(x), {.n_components = Index{2}}).n_components(), 2);
}

}  // namespace
}  // namespace unbraid
