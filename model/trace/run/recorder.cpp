#include "model/trace/run/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace wavecast::internal::trace {
namespace {

// The hardware's, for shared memory and L1 in every NVIDIA GPU that is traced.
constexpr size_t banks = 32;
constexpr uint32_t bank_bytes = 4;
constexpr size_t fewest_lanes_per_wavefront = 8;  // Of 16-byte accesses.
// The first constant cache, as Jia and others measured it from Kepler to Turing, and our probes on
// Hopper.
constexpr int constant_line_shift = 6;
constexpr size_t constant_cache_lines = 32;

// The rest are judgements. DRAM keeps a burst or a page in use for longer than warps are together.
constexpr double together_in_dram_sectors = 4 * together_sectors;
constexpr double back_to_back_sectors = 512;  // The most that a warp issues back to back.
// Bytes that lie this close, within 2 KiB, have about the same latency.
constexpr int place_shift = 11;
constexpr size_t most_regular_steps = 6;  // Different ones from lane to lane.
// These bound memory, and the last fits a uint64_t.
constexpr size_t max_remembered_places = size_t{1} << 20;
constexpr size_t max_remembered_atomics = 2048;
constexpr double max_reuse_distance = 1e18;

int shift_of(double bytes) {
  return std::countr_zero(std::bit_floor(static_cast<uint64_t>(std::max(bytes, 1.0))));
}

struct Addresses {
  std::array<uint64_t, warp_lanes> values;
  size_t count = 0;

  Addresses(const Lanes& lanes, LaneMask mask) {
    for_each_lane(mask, [&](size_t lane) { values[count++] = lanes[lane]; });
  }
  std::span<uint64_t> all() { return {values.data(), count}; }
  void sort() {
    if (!std::ranges::is_sorted(all())) std::ranges::sort(all());
  }
  // Once sorted.
  size_t distinct(int shift) const {
    size_t units = 1;
    for (size_t i = 1; i < count; ++i) units += (values[i] ^ values[i - 1]) >> shift != 0 ? 1 : 0;
    return units;
  }
};

// Index arithmetic gives a few different steps from lane to lane; a hash or a table gives many.
bool is_irregular(const Addresses& addresses) {
  std::array<uint64_t, most_regular_steps> steps{};
  size_t known = 0;
  for (size_t i = 1; i < addresses.count; ++i) {
    const uint64_t step = addresses.values[i] - addresses.values[i - 1];
    if (std::find(steps.begin(), steps.begin() + known, step) != steps.begin() + known) continue;
    if (known == steps.size()) return true;
    steps[known++] = step;
  }
  return false;
}

// The most different words that one bank must give out.
size_t fullest_bank(const Lanes& addresses, LaneMask mask, uint32_t bytes, bool queues) {
  const int shift = std::countr_zero(std::max(bytes, bank_bytes));
  const size_t slots = std::max<size_t>(banks * bank_bytes >> shift, 1);
  std::array<uint8_t, banks> counts{};
  std::array<std::array<uint64_t, warp_lanes>, banks> words;
  uint8_t fullest = 0;
  for_each_lane(mask, [&](size_t lane) {
    const uint64_t word = addresses[lane] >> shift;
    const size_t slot = word & (slots - 1);
    const auto end = words[slot].cbegin() + counts[slot];
    if (!queues && std::find(words[slot].cbegin(), end, word) != end) return;
    words[slot][counts[slot]++] = word;
    fullest = std::max(fullest, counts[slot]);
  });
  return fullest;
}

// Gives each sector with its operations: one for each lane that wants its most wanted word.
template <class Visit>
void for_each_atomic_sector(const Addresses& sorted, int sector_shift, bool queues,
                            const Visit& visit) {
  size_t longest = 1;
  size_t run = 1;
  for (size_t i = 1; i <= sorted.count; ++i) {
    const uint64_t change =
        i == sorted.count ? UINT64_MAX : sorted.values[i] ^ sorted.values[i - 1];
    if (change >> sector_shift != 0)
      visit(sorted.values[i - 1] >> sector_shift << sector_shift, std::exchange(longest, 1));
    run = change == 0 && queues ? run + 1 : 1;
    longest = std::max(longest, run);
  }
}

// A warp issues the accesses of one basic block back to back, with little of other warps' between.
bool are_back_to_back(const Moment& before, const Moment& now) {
  return before.warp == now.warp && before.visit == now.visit &&
         std::abs(now.time - before.time) < back_to_back_sectors;
}

bool are_together(const Moment& before, const Moment& now) {
  return are_back_to_back(before, now) ||
         (before.warp != now.warp && std::abs(now.time - before.time) <= together_in_dram_sectors);
}

bool pairs_share_addresses(const Request& request, size_t partner_distance) {
  bool share = true;
  for_each_lane(request.mask, [&](size_t lane) {
    const size_t partner = lane ^ partner_distance;
    share &=
        (request.mask >> partner & 1) == 0 || request.addresses[lane] == request.addresses[partner];
  });
  return share;
}

}  // namespace

Recorder::Recorder(const MemoryGeometry& geometry, Profile& profile, Footprint& footprint,
                   size_t& room)
    : sector_shift_(shift_of(geometry.sector_bytes)),
      burst_shift_(shift_of(geometry.burst_bytes)),
      line_shift_(shift_of(geometry.line_bytes)),
      page_shift_(shift_of(geometry.page_bytes)),
      profile_(profile),
      footprint_(footprint),
      room_(room),
      write_buffer_(sector_shift_, line_shift_) {}

// What DRAM does for a sector that is new to the block.
void Recorder::fetch(StreamCounts& counts, uint64_t sector, double weight, const AccessTime& now) {
  counts.new_sectors += weight;
  const LastTouch* partner =
      burst_shift_ > sector_shift_ ? history_.find_or_add(sector ^ 1) : nullptr;
  if (partner != nullptr && partner->is_known) {
    if (!are_together(*partner, now)) counts.following_bursts += weight;
    return;
  }
  if (last_in_page_.size() >= max_remembered_places) return;
  const auto [last, is_new] =
      last_in_page_.insert(sector >> std::max(page_shift_ - sector_shift_, 0));
  if (is_new || !are_together(*last, now))
    (is_new ? counts.new_pages : counts.reopened_pages) += weight;
  *last = now;
}

bool Recorder::touch(StreamFootprint& footprint, StreamCounts& counts, uint64_t sector,
                     double weight, const AccessTime& now) {
  LastTouch* last = history_.find_or_add(sector);
  bool leads = last == nullptr || !last->is_known;
  if (leads) {
    footprint.first_sectors += weight;
    if (!now.is_store) fetch(counts, sector, weight, now);
    if (room_ > 0) {
      --room_;
      footprint.touches.push_back({sector << sector_shift_, static_cast<float>(weight)});
    }
  } else {
    const Moment& before = *last;
    const double gap = are_back_to_back(before, now) && before.batch == now.batch
                           ? 0
                           : std::min(std::abs(now.time - before.time), max_reuse_distance);
    leads = before.grid_barriers != now.grid_barriers ||
            (last->leads && before.warp != now.warp && gap <= together_sectors);
    StreamFootprint::ReuseBin& reuse =
        before.grid_barriers != now.grid_barriers
            ? footprint.reuse_past_barriers
            : footprint
                  .reuse_histogram[static_cast<size_t>(std::bit_width(static_cast<uint64_t>(gap))) /
                                   2];
    reuse.sectors += weight;
    reuse.distance += weight * gap;
  }
  if (last != nullptr) *last = {now, true, leads, now.is_store};
  return leads;
}

StreamFootprint& Recorder::footprint_of(const StreamKey& key, uint64_t address,
                                        const AccessTime& now) {
  StreamFootprint& footprint = footprint_.streams[key];
  if (footprint.lowest == UINT64_MAX) footprint.first_warp = now.warp;
  footprint.lowest = std::min(footprint.lowest, address);
  return footprint;
}

void Recorder::open_place(StreamCounts& counts, uint64_t address, double weight,
                          const AccessTime& now) {
  if (last_opened_.size() >= max_remembered_places) return;
  const auto [opened, is_new] = last_opened_.insert(address >> place_shift);
  if (is_new || std::abs(now.time - *opened) > together_sectors) counts.new_places += weight;
  *opened = now.time;
}

size_t Recorder::record_bulk(uint32_t instruction, std::span<const Row> rows, double weight,
                             size_t receivers, const AccessTime& now) {
  const StreamKey key = {instruction, static_cast<uint32_t>(buffer_at(rows.front().address))};
  StreamCounts& counts = profile_.streams[key];
  StreamFootprint& footprint = footprint_of(key, rows.front().address, now);
  counts.requests += weight;
  counts.other_receivers += weight * static_cast<double>(receivers - 1);
  RequestShape& sums = counts.sums;
  size_t sectors = 0;
  uint64_t previous = 0;
  bool leads = false;
  for (const Row& row : rows) {
    sums.useful_bytes += weight * static_cast<double>(row.bytes);
    footprint.highest = std::max(footprint.highest, row.address + row.bytes - 1);
    for (uint64_t at = row.address; at < row.address + row.bytes;
         at = ((at >> sector_shift_) + 1) << sector_shift_) {
      const auto is_new = [&](int shift) { return (at ^ previous) >> shift != 0; };
      if (!is_new(sector_shift_)) continue;
      ++sectors;
      sums.bursts += is_new(burst_shift_) ? weight : 0;
      sums.lines += is_new(line_shift_) ? weight : 0;
      sums.pages += is_new(page_shift_) ? weight : 0;
      leads |= touch(footprint, counts, at >> sector_shift_, weight, now);
      if (leads && is_new(place_shift)) open_place(counts, at, weight, now);
      previous = at;
    }
  }
  sums.sectors += weight * static_cast<double>(sectors);
  sums.atomic_sector_ops += weight * static_cast<double>(sectors);
  if (leads) counts.leading += weight;
  return sectors;
}

void Recorder::record_remote(const Request& request) {
  Addresses addresses(request.addresses, request.mask);
  addresses.sort();
  size_t sectors = 0;
  for_each_atomic_sector(addresses, sector_shift_, request.is_atomic,
                         [&](uint64_t, size_t operations) { sectors += operations; });
  profile_.remote_sectors[request.instruction] += request.weight * static_cast<double>(sectors);
}

size_t Recorder::record_global(const Request& request, const AccessTime& now) {
  Addresses addresses(request.addresses, request.mask);
  const StreamKey key = {request.instruction,
                         static_cast<uint32_t>(buffer_at(addresses.values[0]))};
  StreamCounts& counts = profile_.streams[key];
  counts.requests += request.weight;
  if (is_irregular(addresses)) counts.irregular += request.weight;
  addresses.sort();

  const auto add = [&](double& sum, size_t amount) {
    sum += request.weight * static_cast<double>(amount);
  };
  const size_t sectors = addresses.distinct(sector_shift_);
  const size_t lines = addresses.distinct(line_shift_);
  const size_t useful_bytes = addresses.distinct(0) * request.bytes;
  if (now.is_store && !request.is_atomic) {
    const bool is_partial = useful_bytes < sectors << sector_shift_;
    if (is_partial) counts.partial += request.weight;
    const LastTouch* last = history_.find_or_add(addresses.values[0] >> sector_shift_);
    if (is_partial || (last != nullptr && last->is_dirty))
      counts.merged_sectors +=
          request.weight * write_buffer_.add(addresses.all(), sectors, lines, now);
  }
  add(counts.sums.useful_bytes, useful_bytes);
  add(counts.sums.sectors, sectors);
  add(counts.sums.lines, lines);
  add(counts.sums.bursts, addresses.distinct(burst_shift_));
  add(counts.sums.pages, addresses.distinct(page_shift_));
  add(counts.sums.bank_wavefronts,
      lines == 1 ? 1 : fullest_bank(request.addresses, request.mask, request.bytes, false));

  StreamFootprint& footprint = footprint_of(key, addresses.values[0], now);
  if (request.is_atomic) {
    const bool queues = request.collisions == Request::Collisions::queue;
    for_each_atomic_sector(
        addresses, sector_shift_ - (request.works_on_half_sectors ? 1 : 0), queues,
        [&](uint64_t part, size_t operations) {
          const uint64_t sector = part >> sector_shift_ << sector_shift_;
          add(counts.sums.atomic_sector_ops, operations);
          if (footprint.atomics.size() < max_remembered_atomics)
            footprint.atomics.push_back(
                {sector, static_cast<float>(request.weight * static_cast<double>(operations))});
        });
  }
  uint64_t previous = 0;
  bool leads = false;
  for (const uint64_t address : addresses.all()) {
    if (buffer_at(address) == key.second) footprint.highest = std::max(footprint.highest, address);
    if (address >> sector_shift_ == previous >> sector_shift_) continue;
    leads |= touch(footprint, counts, address >> sector_shift_, request.weight, now);
    if (address >> place_shift != previous >> place_shift && leads)
      open_place(counts, address, request.weight, now);
    previous = address;
  }
  if (leads) counts.leading += request.weight;
  if (now.warp == 0) {
    counts.first_warp_requests += request.weight;
    if (leads) counts.first_warp_leading += request.weight;
  }
  return sectors;
}

void Recorder::add_wavefronts(const Request& request, Space space, double wavefronts,
                              size_t least) {
  WavefrontCounts& counts = profile_.wavefronts[{request.instruction, space}];
  counts.requests += request.weight;
  counts.wavefronts += request.weight * wavefronts;
  counts.ideal_wavefronts += request.weight * static_cast<double>(least);
}

// Wide accesses go half or a quarter of a warp at a time, or twice that if lanes ask in pairs.
std::pair<size_t, size_t> Recorder::shared_wavefronts(const Request& request) {
  const bool queues = request.collisions == Request::Collisions::queue;
  size_t lanes = std::clamp<size_t>(banks * bank_bytes / request.bytes, fewest_lanes_per_wavefront,
                                    warp_lanes);
  if (lanes < warp_lanes && !request.by_rows &&
      (pairs_share_addresses(request, 1) || pairs_share_addresses(request, 2)))
    lanes *= 2;
  size_t wavefronts = 0;
  size_t least = 0;
  for (size_t first = 0; first < warp_lanes; first += lanes) {
    const auto group = static_cast<LaneMask>(
        request.mask & low_bits(all_lanes, static_cast<unsigned>(lanes)) << first);
    wavefronts += fullest_bank(request.addresses, group, request.bytes, queues);
    least += group != 0 ? 1 : 0;
  }
  return {wavefronts, least};
}

void Recorder::record_shared(const Request& request) {
  const auto [wavefronts, least] = shared_wavefronts(request);
  add_wavefronts(request, Space::shared, static_cast<double>(wavefronts), least);
}

void Recorder::record_retried(const Request& request, size_t warp) {
  // Lanes leave as they get through, so the conflicts of an average try are half the first's.
  const auto [wavefronts, least] = shared_wavefronts(request);
  add_wavefronts(request, Space::shared, static_cast<double>(wavefronts + least) / 2, least);
  RetryCounts& counts = profile_.retries[request.instruction];
  counts.requests += request.weight;
  counts.tries += request.weight * static_cast<double>(fullest_bank(request.addresses, request.mask,
                                                                    request.bytes, true));
  Addresses addresses(request.addresses, request.mask);
  Retried& last = last_retried_[request.instruction];
  if (!last.addresses.empty() && last.warp != warp) {
    double pairs = 0;
    for (const uint64_t address : addresses.all())
      pairs += static_cast<double>(std::ranges::count(last.addresses, address));
    counts.compared += request.weight;
    counts.rivals += request.weight * pairs / static_cast<double>(addresses.count);
  }
  last.warp = warp;
  last.addresses.assign(addresses.all().begin(), addresses.all().end());
}

void Recorder::record_constant_misses(const Request& request, size_t warp) {
  Addresses addresses(request.addresses, request.mask);
  addresses.sort();
  lowest_constant_ = std::min(lowest_constant_, addresses.all().front());
  highest_constant_ = std::max(highest_constant_, addresses.all().back());
  // A table that fits is there already, from other warps.
  if ((highest_constant_ - lowest_constant_) >> constant_line_shift < constant_cache_lines) return;
  std::vector<uint64_t>& lines = constant_lines_[warp];
  for (const uint64_t address : addresses.all()) {
    const uint64_t line = address >> constant_line_shift;
    if (!lines.empty() && lines.back() == line) continue;
    if (std::erase(lines, line) == 0)
      profile_.constant_misses[request.instruction] += request.weight;
    if (lines.size() == constant_cache_lines) lines.erase(lines.begin());
    lines.push_back(line);
  }
}

void Recorder::record_constant(const Request& request) {
  Addresses addresses(request.addresses, request.mask);
  addresses.sort();
  add_wavefronts(request, Space::constant, static_cast<double>(addresses.distinct(0)), 1);
}

// The threads of a warp interleave their local memory word by word.
void Recorder::record_local(const Request& request) {
  const size_t lanes_per_sector = std::max((size_t{1} << sector_shift_) / bank_bytes, size_t{1});
  Lanes sectors{};
  for_each_lane(request.mask, [&](size_t lane) {
    sectors[lane] = request.addresses[lane] / bank_bytes * warp_lanes + lane / lanes_per_sector;
  });
  Addresses addresses(sectors, request.mask);
  addresses.sort();
  add_wavefronts(request, Space::local, static_cast<double>(addresses.distinct(0)),
                 (addresses.count + lanes_per_sector - 1) / lanes_per_sector);
}

}  // namespace wavecast::internal::trace
