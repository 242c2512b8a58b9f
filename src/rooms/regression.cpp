#include "rooms/regression.hpp"

#include "kernels/bin_powers.hpp"
#include "kernels/bin_products.hpp"
#include "kernels/bin_solvers.hpp"

namespace unbraid::rooms {

using kernels::active;
using kernels::BinProductKernels;
using kernels::BinSolverKernels;

UsedFrames::UsedFrames(std::vector<float> frame_flags) : flags(std::move(frame_flags)) {
  for (const float flag : flags) {
    weights.push_back(in_every_bin(flag));
    count += flag;
  }
}

BinReals* inverse_power(const RowList<BinValues>& rows, const UsedFrames& used, Scratch& scratch) {
  // Of the mean power: about where sensor noise lies.
  constexpr float kFloor = 1e-3F;
  const auto& kernel = active<kernels::BinPowerKernels>();
  auto* weights = scratch.take<BinReals>(used.n_frames());
  BinReals mean;
  kernel.relative_power(rows, used.flags.data(), used.count, used.n_frames(), weights, &mean);
  kernel.weights({nullptr, nullptr, 0, kFloor}, weights, 0.5F, used.flags.data(), used.n_frames(),
                 weights);
  return weights;
}

void filter_each(const RowList<BinValues>& rows, const BinValues* taps, Spectrogram& y,
                 Index strip) {
  for (Index c = 0; c < y.n_channels(); ++c) {
    active<BinProductKernels>().filter(rows, taps + c * rows.size(), y.n_frames(), y.row(strip, c));
  }
}

void subtract_prediction(RowList<BinValues> rows, const BinValues* taps, const BinValues* target,
                         Index n_frames, BinValues* out, Scratch& scratch) {
  auto* signed_taps = scratch.take<BinValues>(rows.size() + 1);
  std::copy_n(taps, rows.size(), signed_taps);
  scale(signed_taps, rows.size(), Lanes::Constant(-1));
  signed_taps[rows.size()] = {in_every_bin(1), in_every_bin(0)};
  rows.add(target);
  active<BinProductKernels>().filter(rows, signed_taps, n_frames, out);
}

void regress(const RowList<BinValues>& rows, Index n_inputs, const BinReals* weights,
             Index n_frames, float ridge, BinValues* taps, Scratch& scratch) {
  const auto& solvers = active<BinSolverKernels>();
  const Index size = rows.size();
  auto* matrix = scratch.take<BinValues>(size * size);
  active<BinProductKernels>().covariances(rows, n_inputs, {&weights, 1}, n_frames, matrix);
  solvers.load_diagonal(matrix, size, 0, n_inputs, ridge);
  solvers.factor(matrix, size, n_inputs);
  for (Index target = n_inputs; target < size; ++target) {
    solvers.regress(matrix, size, n_inputs, target, taps + (target - n_inputs) * n_inputs);
  }
}

void principal_axes(const RowList<BinValues>& rows, const UsedFrames& used, BinValues* axes,
                    BinReals* variances, Scratch& scratch) {
  const Index size = rows.size();
  auto* matrix = scratch.take<BinValues>(size * size);
  const BinReals* weights = used.weights.data();
  active<BinProductKernels>().covariances(rows, size, {&weights, 1}, used.n_frames(), matrix);
  active<BinSolverKernels>().eigensystem(matrix, size, variances, axes);
  for (Index i = 0; i < size; ++i) {
    for (float& variance : variances[i].lane) variance = std::max(variance, 0.0F) / used.count;
  }
}

}  // namespace unbraid::rooms
