// Copies and fills. Their direction follows from their addresses.
#include "runtime/runtime.hpp"

using namespace wavecast::runtime;

namespace wavecast::runtime {
namespace {

Copy::Side side_of(const Rows& rows) {
  return {address_of(rows.start), rows.row_pitch, rows.slice_pitch};
}

void move_rows(const Copy& copy) {
  copy.for_each_row([&](uint64_t to, uint64_t from) {
    std::memmove(pointer_to(copy.to.address + to), pointer_to(copy.from.address + from),
                 copy.row_bytes);
  });
}

// Launches that have not been run yet may still need the old bytes. The new ones then wait
// elsewhere.
cudaError_t copy_to_device(const Call& call, uint64_t stream, Copy copy) {
  Reply place = call.ask(Request::stage, copy.to.address, copy.span_of(copy.to));
  if (place.status != Status::ok) return outcome(place);
  const Copy::Side staged = {place.take<uint64_t>(), copy.row_bytes, copy.row_bytes * copy.rows};
  copy.is_staged = staged.address != 0;
  move_rows({copy.is_staged ? staged : copy.to, copy.from, copy.row_bytes, copy.rows, copy.slices});
  copy.from = staged;
  return outcome(call.ask(Request::copy, stream, copy));
}

Work symbol_copy(const void* symbol, size_t offset, const void* other, size_t bytes,
                 bool is_to_symbol) {
  const char* own = symbol_address(symbol);
  if (own == nullptr) return [](uint64_t, bool) { return noted(cudaErrorInvalidSymbol); };
  return is_to_symbol ? copy_work({own + offset}, {other}, {bytes, 1, 1})
                      : copy_work({other}, {own + offset}, {bytes, 1, 1});
}

Rows rows_of(const cudaPitchedPtr& pointer) {
  return {pointer.ptr, pointer.pitch, pointer.pitch * pointer.ysize};
}

}  // namespace

Work copy_work(Rows to, Rows from, cudaExtent extent) {
  return [=](uint64_t stream, bool) {
    const Call call;
    const Copy copy = {side_of(to), side_of(from), extent.width, extent.height, extent.depth};
    if (copy.bytes() == 0) return cudaSuccess;
    if (to.start == nullptr || from.start == nullptr) return noted(cudaErrorInvalidValue);
    const bool is_from_device = call->is_on_device(from.start);
    if (call->is_on_device(to.start))
      return is_from_device ? outcome(call.ask(Request::copy, stream, copy))
                            : copy_to_device(call, stream, copy);
    Copy to_host = copy;
    to_host.to.address = 0;
    const Reply reply = is_from_device ? call.ask(Request::copy, stream, to_host) : Reply{};
    if (reply.status != Status::invalid_value) move_rows(copy);
    return outcome(reply);
  };
}

Work fill_work(Rows to, int byte, cudaExtent extent) {
  return [=](uint64_t stream, bool) {
    const Copy rows = {side_of(to), {}, extent.width, extent.height, extent.depth};
    return rows.bytes() == 0
               ? cudaSuccess
               : outcome(Call().ask(Request::fill, stream, rows, static_cast<uint8_t>(byte)));
  };
}

}  // namespace wavecast::runtime

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  return submit_and_wait(copy_work({to}, {from}, {bytes, 1, 1}));
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
  return submit(stream, copy_work({to}, {from}, {bytes, 1, 1}));
}
cudaError_t cudaMemcpyPeer(void* to, int, const void* from, int, size_t bytes) {
  return cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t row_bytes, size_t rows, cudaMemcpyKind) {
  return submit_and_wait(copy_work({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}));
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t row_bytes, size_t rows, cudaMemcpyKind, cudaStream_t stream) {
  return submit(stream, copy_work({to, to_pitch}, {from, from_pitch}, {row_bytes, rows, 1}));
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return submit_and_wait(copy_work(*copy));
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return submit(stream, copy_work(*copy));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind) {
  return submit_and_wait(symbol_copy(symbol, offset, from, bytes, true));
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind) {
  return submit_and_wait(symbol_copy(symbol, offset, to, bytes, false));
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind, cudaStream_t stream) {
  return submit(stream, symbol_copy(symbol, offset, from, bytes, true));
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind, cudaStream_t stream) {
  return submit(stream, symbol_copy(symbol, offset, to, bytes, false));
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  return submit(stream, fill_work({to}, byte, {bytes, 1, 1}));
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
  return submit(stream, fill_work({to, pitch}, byte, {row_bytes, rows, 1}));
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent extent, cudaStream_t stream) {
  return submit(stream, fill_work(rows_of(to), byte, extent));
}
cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  return cudaMemsetAsync(to, byte, bytes, nullptr);
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t row_bytes, size_t rows) {
  return cudaMemset2DAsync(to, pitch, byte, row_bytes, rows, nullptr);
}
cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent extent) {
  return cudaMemset3DAsync(to, byte, extent, nullptr);
}
}
