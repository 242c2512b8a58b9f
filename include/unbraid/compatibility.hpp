// Whether a recording is of the kind that a model was fitted on.
#pragma once

#include <span>
#include <unbraid/model.hpp>
#include <vector>

namespace unbraid {

/// How many times larger than the fitted data `runs` are, where only another unit can explain
/// that, and otherwise 1. `runs` are short unbroken pieces from all over a recording.
template <class Scalar>
double change_of_unit(const BasicModel<Scalar>& model, const std::vector<Matrix<Scalar>>& runs);

/// The covariance within `runs`, each about its own mean.
Eigen::MatrixXd covariance_within(const std::vector<Eigen::MatrixXd>& runs);

/// The variance of the sum of `channels`, over the sum of their variances. It is 1 for unrelated
/// channels, and 0 for those whose average is their reference.
double common_share(const Eigen::MatrixXd& covariance, std::span<const Index> channels);

/// Whether channels with the common share `after` are a reference, and those with `before` not.
bool became_reference(double before, double after);

/// Those of `channels` whose average is the reference in `after`, but not in `before`: all of
/// them, or with `pairs` two, as linked ears are. Empty for none. Both are covariances.
std::vector<Index> new_reference(const Eigen::MatrixXd& before, const Eigen::MatrixXd& after,
                                 std::span<const Index> channels, bool pairs);

}  // namespace unbraid
