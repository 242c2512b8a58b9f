// The Hungarian method: each row joins along a shortest augmenting path. O(n³).
#include "numeric/assignment.hpp"

#include <algorithm>
#include <limits>

namespace unbraid {
namespace {

constexpr Index kNone = -1;

// The row of each column of a square cost.
std::vector<Index> cheapest_owners(const Eigen::MatrixXd& cost) {
  const Index n = cost.rows();
  // Column n is where each new row starts from.
  std::vector<Index> owner(n + 1, kNone);
  Eigen::VectorXd row_price = Eigen::VectorXd::Zero(n);
  Eigen::VectorXd column_price = Eigen::VectorXd::Zero(n + 1);
  for (Index joining = 0; joining < n; ++joining) {
    std::vector<double> slack(n + 1, std::numeric_limits<double>::infinity());
    std::vector<Index> previous(n + 1, kNone);
    std::vector<bool> reached(n + 1, false);
    Index column = n;
    owner[column] = joining;
    while (owner[column] != kNone) {
      reached[column] = true;
      const Index row = owner[column];
      Index nearest = kNone;
      for (Index j = 0; j < n; ++j) {
        if (reached[j]) continue;
        const double reduced = cost(row, j) - row_price(row) - column_price(j);
        if (reduced < slack[j]) {
          slack[j] = reduced;
          previous[j] = column;
        }
        if (nearest == kNone || slack[j] < slack[nearest]) nearest = j;
      }
      const double step = slack[nearest];
      for (Index j = 0; j <= n; ++j) {
        if (reached[j]) {
          row_price(owner[j]) += step;
          column_price(j) -= step;
        } else {
          slack[j] -= step;
        }
      }
      column = nearest;
    }
    for (; column != n; column = previous[column]) owner[column] = owner[previous[column]];
  }
  owner.pop_back();
  return owner;
}

}  // namespace

std::vector<Index> best_assignment(const Eigen::MatrixXd& score) {
  const Index n = std::max(score.rows(), score.cols());
  Eigen::MatrixXd cost = Eigen::MatrixXd::Zero(n, n);
  cost.topLeftCorner(score.rows(), score.cols()) = -score;
  const std::vector<Index> owner = cheapest_owners(cost);
  std::vector<Index> assigned(score.rows(), kNone);
  for (Index column = 0; column < score.cols(); ++column) {
    if (owner[column] < score.rows()) assigned[owner[column]] = column;
  }
  return assigned;
}

}  // namespace unbraid
