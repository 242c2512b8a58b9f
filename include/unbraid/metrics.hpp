// How good a separation is.
#pragma once

#include <unbraid/progress.hpp>
#include <unbraid/sample_source.hpp>
#include <vector>

namespace unbraid {

// `gain` is unmixing · mixing: outputs × true sources, real or complex. `source_power` has one
// entry a source; empty means equal powers.

/// Each true source's signal-to-interference ratio in dB, in the output that holds it most purely.
Vector<double> sir(const Matrix<Complex>& gain, const Vector<double>& source_power = {});

/// The lowest of those.
double msir(const Matrix<Complex>& gain, const Vector<double>& source_power = {});

/// Amari's error of a square gain: 0 for a scaled permutation, 1 when all entries are equal.
double amari(const Matrix<Complex>& gain);

/// Σ h(xᵢ) − Σ h(yᵢ) + log |det W| in bits a sample, for y = W x with W square: how much dependence
/// the unmixing removes. A complex signal counts as its real and its imaginary part.
template <class Scalar>
double mutual_information_reduction(const BasicSampleSource<Scalar>& x,
                                    const std::type_identity_t<Matrix<Scalar>>& unmixing,
                                    int n_threads = 0, const ProgressCallback& progress = {});

/// One entry a true signal.
struct SourceMatch {
  /// The estimated signal paired with it, or −1 where there are too few.
  std::vector<Index> estimated;
  /// The size r of their correlation, and r² / (1 − r²) in dB, which counts noise as interference.
  Vector<double> correlation;
  Vector<double> sir_db;
};

/// Pairs the signals one to one, for the highest total correlation. Both are samples × signals.
SourceMatch match_sources(const SampleStream& estimated, const SampleStream& truth,
                          int n_threads = 0);

}  // namespace unbraid
