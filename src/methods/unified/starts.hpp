// Where `unified` may begin. Each start unmixes held, white, real signals, and has unit rows.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

/// SOBI's rotation, which needs no seed.
Eigen::MatrixXd start_by_spectra(const Samples& z);

/// JADE or FastICA, on what `taps` leave of every signal.
Eigen::MatrixXd start_by_higher_moments(const Samples& z, const Eigen::VectorXd& taps,
                                        std::uint64_t seed);

/// A rough `adaptive` fit of the same.
Eigen::MatrixXd start_by_densities(const Samples& z, const Eigen::VectorXd& taps,
                                   std::uint64_t seed);

/// A rough `adaptive` fit of `z` that goes on from SOBI's rotation. A real recording has many
/// optima of about equal worth, and from there fits end in much the same one.
Eigen::MatrixXd start_by_spectra_and_densities(const Samples& z, std::uint64_t seed);

}  // namespace unbraid
