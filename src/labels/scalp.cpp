// Maps of the head: sensors flattened onto a disc, and values interpolated between them.
#include <numbers>
#include <unbraid/sensors.hpp>

#include "numeric/dense.hpp"
#include "numeric/require.hpp"

namespace unbraid {
namespace {

/// Thinner than this, against their extent, the positions are a drawing of the cap.
constexpr double kFlat = 0.01;
/// Lets sensors share a place, where the spline then takes their mean.
constexpr double kSlack = 1e-8;

/// Green's function of the biharmonic equation, r² (log r − 1), for each pair (Sandwell, 1987).
Eigen::MatrixXd green(const Eigen::MatrixXd& points, const Eigen::MatrixXd& places) {
  return Eigen::MatrixXd::NullaryExpr(points.rows(), places.rows(), [&](Index i, Index j) {
    const double square = (points.row(i) - places.row(j)).squaredNorm();
    return square > 0 ? square * (std::log(square) / 2 - 1) : 0;
  });
}

}  // namespace

Matrix<double> flatten_positions(const Matrix<double>& positions) {
  require(positions.cols() == 3 && positions.rows() > 0 && positions.allFinite(),
          "positions must be finite, and sensors × 3");
  const Eigen::MatrixXd centred = positions.rowwise() - positions.colwise().mean();
  const Eigen::MatrixXd scatter = centred.transpose().lazyProduct(centred);
  const Eigen::VectorXd spread = eigh(scatter).values;
  if (spread[0] <= kFlat * kFlat * spread[2]) {
    Eigen::MatrixXd flat = positions.leftCols(2);
    flat.rowwise() -= ((flat.colwise().minCoeff() + flat.colwise().maxCoeff()) / 2).eval();
    const double reach = flat.rowwise().norm().maxCoeff();
    return reach > 0 ? flat / reach : flat;
  }
  // |p|² = 2 p·c + (r² − |c|²) is linear in the centre c.
  const Eigen::MatrixXd moments = centred.transpose().lazyProduct(centred.rowwise().squaredNorm());
  const Eigen::RowVector3d centre = solve(scatter, moments).transpose() / 2;
  Eigen::MatrixXd places(positions.rows(), 2);
  for (Index i = 0; i < places.rows(); ++i) {
    const Eigen::RowVector3d p = centred.row(i) - centre;
    const double polar = std::atan2(p.head<2>().norm(), p.z());
    places.row(i) = p.head<2>().normalized() * polar / (std::numbers::pi / 2);
  }
  return places;
}

Matrix<double> interpolate_maps(const Matrix<double>& places, const Matrix<double>& values,
                                const Matrix<double>& points) {
  require(places.cols() == 2 && points.cols() == 2 && values.rows() == places.rows(),
          "places and points need two columns, and values a row for each place");
  Eigen::MatrixXd among = green(places, places);
  among.diagonal().array() += kSlack;
  return multiply(green(points, places), solve(among, values));
}

}  // namespace unbraid
