// One PTX instruction, decoded for the interpreter.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/support/text.hpp"

namespace wavecast::internal::trace {

// clang-format off
// An instruction or modifier is read by its identifier here, unless instruction.cpp spells it.
enum class Op : uint8_t {
  add, sub, mul, mad, div, abs, neg, min, max, set, setp, slct,
  rem, mul24, mad24, sad, addc, subc, madc, popc, clz, bfind, brev, bfe, bfi, fns, bmsk, szext,
  dp4a, dp2a, bit_and, bit_or, bit_xor, bit_not, cnot, lop3, shf, shl, shr, prmt, selp, mov, cvta,
  isspacep, mapa, getctarank, video, fma, rcp, sqrt, rsqrt, sin, cos, lg2, ex2, tanh, copysign, testp, cvt,
  shfl, vote, match, redux, activemask, elect, movmatrix, mma, wmma_mma,
  ld, st, atom, red, cp_async, ldmatrix, stmatrix, wmma_load, wmma_store, tex, suld, sust,
  async_commit, async_wait, async_arrive, bulk_copy, tensor_copy, bulk_commit, bulk_wait, async_store,
  map_replace, map_publish, proxy_fence, cluster_arrive, cluster_wait,
  mbarrier_init, mbarrier_arrive, mbarrier_expect, mbarrier_complete, mbarrier_wait,
  wgmma, wgmma_fence, wgmma_commit, wgmma_wait,
  tcgen_alloc, tcgen_mma, tcgen_commit, tcgen_load, tcgen_store,
  alloca, stacksave, stackrestore, fence, nanosleep, nop, unknown,
  bar, bra, brx, call, ret, exit, trap,
};

enum class OpClass : uint8_t {
  arithmetic,  // Integer or floating point, by its type.
  comparison, integer, bits, video, floating, conversion,
  collective,  // Across a warp's lanes.
  matrix, memory, stack, other,
  async,       // Work that goes on beside the warp, and the waits for it.
  terminator,  // It ends a basic block.
};

constexpr OpClass class_of(Op op) {
  using enum Op;
  switch (op) {
    case add: case sub: case mul: case mad: case div: case abs: case neg: case min: case max:
      return OpClass::arithmetic;
    case set: case setp: case slct: return OpClass::comparison;
    case rem: case mul24: case mad24: case sad: case addc: case subc: case madc:
      return OpClass::integer;
    case popc: case clz: case bfind: case brev: case bfe: case bfi: case fns: case bmsk: case szext:
    case dp4a: case dp2a: case bit_and: case bit_or: case bit_xor: case bit_not: case cnot:
    case lop3: case shf: case shl: case shr: case prmt: case selp: case mov: case cvta:
    case isspacep: case mapa: case getctarank: return OpClass::bits;
    case video: return OpClass::video;
    case fma: case rcp: case sqrt: case rsqrt: case sin: case cos: case lg2: case ex2: case tanh:
    case copysign: case testp: return OpClass::floating;
    case cvt: return OpClass::conversion;
    case shfl: case vote: case match: case redux: case activemask: case elect:
      return OpClass::collective;
    case movmatrix: case mma: case wmma_mma: return OpClass::matrix;
    case ld: case st: case atom: case red: case cp_async: case ldmatrix: case stmatrix:
    case wmma_load: case wmma_store: case tex: case suld: case sust: return OpClass::memory;
    case async_commit: case async_wait: case async_arrive: case bulk_copy: case tensor_copy:
    case bulk_commit: case bulk_wait: case async_store: case map_replace: case map_publish:
    case proxy_fence: case cluster_arrive: case cluster_wait: case mbarrier_init:
    case mbarrier_arrive: case mbarrier_expect: case mbarrier_complete: case mbarrier_wait:
    case wgmma: case wgmma_fence: case wgmma_commit: case wgmma_wait: case tcgen_alloc:
    case tcgen_mma: case tcgen_commit: case tcgen_load: case tcgen_store: return OpClass::async;
    case alloca: case stacksave: case stackrestore: return OpClass::stack;
    case bar: case bra: case brx: case call: case ret: case exit: case trap:
      return OpClass::terminator;
    case fence: case nanosleep: case nop: case unknown: break;
  }
  return OpClass::other;
}

enum class Modifier : uint8_t {
  lo, hi, wide, cc, sat, satfinite, relu, ftz, approx, full, nan, abs, xorsign,
  rn, rna, rz, rm, rp, rni, rzi, rmi, rpi,
  bit_and, bit_or, bit_xor, add, inc, dec, min, max, exch, cas, popc,
  left, right, clamp, wrap, shiftamt, to, pack, po,
  finite, infinite, number, notanumber, normal, subnormal,
  up, down, bfly, idx, all, any, uni, ballot, arrive, red,
  f4e, b4e, rc8, ecl, ecr, rc16,
  sp, ordered_sp,
  a, b, trans, cg, cv, is_volatile, relaxed, acquire, release, acq_rel, cta, sys, cache_hint,
  in_cluster, multicast, block_pair, parity, expect_tx, noinc, zero,
};
// clang-format on

enum class Space : uint8_t { generic, global, shared, local, constant, param, frame };

template <class Enum, class... Others>
constexpr bool is_one_of(Enum value, Others... others) {
  return ((value == others) || ...);
}

struct Type {
  enum class Kind : uint8_t {
    bits,
    unsigned_integer,
    integer,
    pred,
    e4m3,
    e5m2,
    f16,
    bf16,
    tf32,
    f32,
    f64,
    e2m1,
    e2m3,
    e3m2,
    ue8m0
  };
  Kind kind = Kind::bits;
  uint8_t bits = 32;  // That one element takes up.
  uint8_t elements = 1;

  bool is_float() const {
    return !is_one_of(kind, Kind::bits, Kind::unsigned_integer, Kind::integer, Kind::pred);
  }
  bool is_signed() const { return kind == Kind::integer; }
  uint32_t bytes() const { return (bits * elements + 7U) / 8; }
};

struct Operand {
  enum class Bank : uint8_t { constant, special, reg };
  Bank bank = Bank::constant;  // Constant 0 is zero.
  bool negated = false;        // By ! for a predicate, or by - for `vmad`.
  uint32_t index = 0;

  bool is_register() const { return bank == Bank::reg; }
};

// Which outcomes of a comparison make it true.
enum Relation : uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

// The bytes or halves that a video instruction's operand names, as in %r1.b3210 or %r1.h1.
struct Selector {
  uint8_t bits = 0;  // Of each part.
  uint8_t count = 0;
  uint16_t digits = 0;  // Four bits each.

  // Counting from the last that is written.
  unsigned part(unsigned index) const { return digits >> 4 * index & 15U; }
};

struct Video {
  enum class Kind : uint8_t { add, sub, avrg, absdiff, min, max, shl, shr, set, mad };
  Kind kind = Kind::add;
  uint8_t ways = 1;
  Selector result;
  Selector a;
  Selector b;
};

struct Instruction {
  Op op = Op::unknown;
  Space space = Space::generic;
  Space first_space = Space::generic;  // Of a copy, its destination. `space` is its source.
  uint8_t relation = 0;
  uint8_t vector = 1;               // Also the number of matrices of `ldmatrix`. b128 is v2.b64.
  std::array<Type, 4> types{};      // In the order written.
  std::array<uint16_t, 3> shape{};  // m, n and k.
  std::array<bool, 2> column_major{};
  std::array<uint8_t, 3> groups{};  // How many inputs each of the first braces holds.
  std::array<uint64_t, 2> modifiers{};
  Video video;

  std::optional<Operand> guard;
  std::vector<Operand> results;
  std::vector<Operand> inputs;              // Addresses come first.
  std::array<int64_t, 3> offsets{};         // Added to the addresses.
  std::array<uint8_t, 3> address_inputs{};  // Where each address is among the inputs.
  uint8_t addresses = 0;
  uint8_t coordinates = 0;  // The inputs that follow a tensor map or a texture.
  bool spins = false;       // A wait that is tried until it succeeds.

  std::string name;  // As written.
  int ptx_line = 0;
  uint32_t source = 0;  // Index into Program::sources.
  uint32_t call = 0;    // Index into Program::calls.
  uint32_t block = 0;

  Type type() const { return types[0]; }
  Operand input(size_t i) const { return i < inputs.size() ? inputs[i] : Operand{}; }
  bool has(Modifier modifier) const {
    const auto bit = static_cast<unsigned>(modifier);
    return (modifiers[bit / 64] >> bit % 64 & 1) != 0;
  }
  OpClass op_class() const { return class_of(op); }
  bool is_memory() const { return op_class() == OpClass::memory; }
  bool is_async() const { return op_class() == OpClass::async; }
  bool is_bulk_copy() const { return op == Op::bulk_copy || op == Op::tensor_copy; }
  bool is_async_product() const { return op == Op::wgmma || op == Op::tcgen_mma; }
  bool is_texture_access() const { return is_one_of(op, Op::tex, Op::suld, Op::sust); }
  // It starts or awaits something, and so ends a phase of its warp's role.
  bool is_handover() const {
    return is_async() && !is_async_product() &&
           !is_one_of(op, Op::map_replace, Op::map_publish, Op::proxy_fence, Op::mbarrier_init,
                      Op::tcgen_alloc, Op::tcgen_load, Op::tcgen_store);
  }
  // Each lane gives the address of its own data, unlike in a copy or a matrix access.
  bool is_plain_access() const { return is_one_of(op, Op::ld, Op::st, Op::atom, Op::red); }
  // Its space is that of a kernel's or a call's parameters.
  bool is_on_parameters() const { return is_one_of(space, Space::param, Space::frame); }
  bool may_be_global() const {
    return op == Op::cp_async || (is_memory() && is_one_of(space, Space::generic, Space::global));
  }
  // Whether it waits until the thread's earlier writes can be seen outside its block.
  bool is_device_fence() const {
    if (op == Op::cluster_arrive) return !has(Modifier::relaxed);
    return (op == Op::fence || has(Modifier::release) || has(Modifier::acq_rel)) &&
           !has(Modifier::cta) && op != Op::nop && op != Op::proxy_fence;
  }
  bool is_device_acquire() const {
    return (op == Op::fence || has(Modifier::acquire) || has(Modifier::acq_rel)) &&
           !has(Modifier::cta) && op != Op::nop && op != Op::proxy_fence;
  }
  bool is_atomic() const { return op == Op::atom || op == Op::red; }
  bool is_store() const {
    return is_one_of(op, Op::st, Op::stmatrix, Op::wmma_store, Op::sust) ||
           (is_bulk_copy() && first_space == Space::global);
  }
  // One that a thread can repeat on one address until it works, as for a lock.
  bool is_swap() const {
    return op == Op::atom && (has(Modifier::cas) || has(Modifier::exch) || has(Modifier::bit_or) ||
                              has(Modifier::bit_and));
  }
  // An atomic that shared memory has no instruction for.
  bool is_retried_in_shared() const {
    return is_atomic() && !has(Modifier::cas) && !has(Modifier::exch) &&
           (type().is_float() || type().bits == 64);
  }
  // It may see what other threads write meanwhile.
  bool is_synchronizing() const {
    return is_atomic() || has(Modifier::is_volatile) || has(Modifier::acquire) ||
           has(Modifier::relaxed);
  }
  bool is_integer_division() const { return is_one_of(op, Op::div, Op::rem) && !type().is_float(); }
  bool has_slow_path() const {
    return is_one_of(op, Op::div, Op::sqrt, Op::rcp) && type().is_float() && type().bits >= 32 &&
           !has(Modifier::approx) && !has(Modifier::full);
  }
  bool takes_carry() const { return is_one_of(op, Op::addc, Op::subc, Op::madc); }
  // It only reads and writes registers.
  bool is_computation() const {
    return !is_one_of(op_class(), OpClass::memory, OpClass::stack, OpClass::other, OpClass::async,
                      OpClass::terminator);
  }
  // The same, and only those of its own lane.
  bool is_per_lane() const {
    return is_computation() && !is_one_of(op_class(), OpClass::collective, OpClass::matrix);
  }
  bool ends_block() const { return op_class() == OpClass::terminator; }
};

// "u32" and the like, without the dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);

// All that the instruction's name says. One that the interpreter lacks is Op::unknown.
Instruction decode_name(std::string_view name);

// For the word after an operand's dot. Nothing if the instruction cannot have it there.
std::optional<Selector> selector_named(std::string_view name, const Video& video, bool of_result);

// Whether its first operand is written.
bool has_result(const Instruction& instruction);

}  // namespace wavecast::internal::trace
