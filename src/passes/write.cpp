#include "passes/write.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "kernels/layout.hpp"
#include "kernels/products.hpp"
#include "passes/blocks.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

template <class Real>
bool write_as(const Samples& samples, const OutputBlock& out, const Eigen::VectorXd& offset,
              Samples::Write mode) {
  const auto& layout = kernels::active<kernels::LayoutKernels<Real>>();
  const auto store = mode == Samples::Write::assign ? layout.assign : layout.subtract;
  Vector<Real> shift = Vector<Real>::Zero(samples.rows());
  if (offset.size() > 0) shift = offset.cast<Real>();
  const Index parts = parts_of(out.type);
  const Index step = out.sample_stride * parts;
  const auto add_row_sums = kernels::active<kernels::ProductKernels<Real>>().add_row_sums;
  const PassShape shape{.n_sums = 1,
                        .flops = 24.0 * static_cast<double>(samples.rows()),
                        .in_double = std::is_same_v<Real, double>};
  const auto visit = [&](const Tile<Real>& tile, Scratch&, double* sum) {
    add_row_sums({tile.data, tile.stride, 1}, tile.padded, sum);
    Real* first = static_cast<Real*>(out.data) + tile.first * step;
    store(tile.view(), tile.length, shift.data(), {first, step, out.channel_stride * parts, parts});
  };
  return TileWalk(samples, shape).run<Real>(visit).allFinite();
}

template <class Memory>
bool is_dense_by_sample(const StridedBlock<Memory>& block) {
  return block.channel_stride == 1 && block.sample_stride == block.n_channels;
}

}  // namespace

void copy_samples(const SampleStream& x, const OutputBlock& out, Execution& execution) {
  // Tiles would turn such samples twice, which takes far longer than moving their bytes.
  const Index row_bytes = out.n_channels * bytes_of(out.type);
  Index done = 0;
  while (is_dense_by_sample(out) && done < x.n_samples()) {
    const SampleBlock block = checked_read(x, done, std::min(read_length(x), x.n_samples() - done));
    if (block.type != out.type || !is_dense_by_sample(block)) break;
    std::memmove(static_cast<std::byte*>(out.data) + done * row_bytes, block.data,
                 block.n_samples * row_bytes);
    done += block.n_samples;
  }
  if (done < x.n_samples()) Samples(x, execution).write(out);
}

bool write_is_finite(const Samples& samples, const OutputBlock& out, const Eigen::VectorXd& offset,
                     Samples::Write mode) {
  return holds_doubles(out.type) ? write_as<double>(samples, out, offset, mode)
                                 : write_as<float>(samples, out, offset, mode);
}

void Samples::write(const OutputBlock& out, const Eigen::VectorXd& offset, Write mode) const {
  write_is_finite(*this, out, offset, mode);
}

}  // namespace unbraid
