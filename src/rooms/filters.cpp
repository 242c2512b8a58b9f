#include "rooms/filters.hpp"

#include "kernels/bin_products.hpp"
#include "rooms/regression.hpp"

namespace unbraid::rooms {
namespace {

using kernels::active;
using kernels::BinProductKernels;

Strips<BinValues> to_strips(const ConvolutiveModel::Filters& filters) {
  Strips<BinValues> strips(filters.rows() / kStrip, filters.cols());
  for (Index bin = 0; bin < filters.rows(); ++bin) {
    for (Index i = 0; i < filters.cols(); ++i) {
      strips[bin / kStrip][i].re.lane[bin % kStrip] = filters(bin, i).real();
      strips[bin / kStrip][i].im.lane[bin % kStrip] = filters(bin, i).imag();
    }
  }
  return strips;
}

ConvolutiveModel::Filters to_rows(const Strips<BinValues>& strips) {
  ConvolutiveModel::Filters filters(strips.n_strips() * kStrip, strips.size());
  for (Index bin = 0; bin < filters.rows(); ++bin) {
    for (Index i = 0; i < filters.cols(); ++i) {
      const BinValues& cell = strips[bin / kStrip][i];
      filters(bin, i) = {cell.re.lane[bin % kStrip], cell.im.lane[bin % kStrip]};
    }
  }
  return filters;
}

}  // namespace

std::vector<Index> unmixing_lags(Index n_past) {
  std::vector<Index> lags(n_past + 1, 0);
  for (Index i = 0; i < n_past; ++i) lags[i] = 2 + i;
  return lags;
}

RowList<BinValues> crosstalk_rows(const Spectrogram& y, Index strip, Index source, Index reach) {
  RowList<BinValues> rows;
  for (Index other = 0; other < y.n_channels(); ++other) {
    if (other != source) rows.add(y.row(strip, other) + reach, 2 * reach + 1, -1);
  }
  return rows;
}

void cancel_crosstalk(Spectrogram& y, Index strip, Index source, Index reach, const BinValues* taps,
                      Scratch& scratch) {
  subtract_prediction(crosstalk_rows(y, strip, source, reach), taps, y.row(strip, source),
                      y.n_frames(), y.row(strip, source), scratch);
}

RoomFilters RoomFilters::of(const ConvolutiveModel& model) {
  return {model.n_sources, model.n_channels(), to_strips(model.unmixing),
          to_strips(model.crosstalk), to_strips(model.responses)};
}

void RoomFilters::store_in(ConvolutiveModel& model) const {
  model.n_sources = n_sources;
  model.unmixing = to_rows(unmixing);
  model.crosstalk = to_rows(crosstalk);
  model.responses = to_rows(responses);
}

Spectrogram RoomFilters::separate(const Spectrogram& x, const Execution& execution) const {
  Spectrogram y(x.n_strips(), n_sources, x.n_frames());
  const std::vector<Index> lags = unmixing_lags(n_past());
  const Index products = (unmixing.size() + crosstalk.size()) * x.n_frames();
  for_each_strip(x.n_strips(), products, execution, [&](Index strip, Scratch& scratch) {
    filter_each(x.rows(strip, lags), unmixing[strip], y, strip);
    for (Index n = 0; n < n_sources; ++n) {
      cancel_crosstalk(y, strip, n, reach(), crosstalk[strip] + n * crosstalk.size() / n_sources,
                       scratch);
    }
  });
  return y;
}

Spectrogram RoomFilters::heard_at(Index microphone, bool dry, const Spectrogram& y,
                                  const Execution& execution) const {
  Spectrogram images(y.n_strips(), n_sources, y.n_frames());
  const Index products = n_sources * n_lags() * y.n_frames();
  for_each_strip(y.n_strips(), products, execution, [&](Index strip, Scratch&) {
    for (Index n = 0; n < n_sources; ++n) {
      active<BinProductKernels>().filter(RowList(y.row(strip, n), dry ? 1 : n_lags(), -1),
                                         responses[strip] + (microphone * n_sources + n) * n_lags(),
                                         y.n_frames(), images.row(strip, n));
    }
  });
  return images;
}

}  // namespace unbraid::rooms
