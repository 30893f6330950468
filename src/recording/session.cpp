#include "recording/session.hpp"

#include "words/finding_words.hpp"

namespace wavecast::internal::recording {
namespace {

using protocol::Request;

Shape shape_of(const std::array<uint32_t, 3>& sides) { return {sides[0], sides[1], sides[2]}; }

protocol::Status status_for(Rule rule) {
  using enum protocol::Status;
  if (rule == Rule::cooperative_grid) return too_many_blocks;
  if (trace::is_one_of(rule, Rule::block_registers, Rule::sm_capacity)) return too_many_resources;
  return trace::is_one_of(rule, Rule::block_shared, Rule::launch_bounds) ? invalid_value
                                                                         : invalid_configuration;
}

void note_write(Buffer& buffer, bool may_be_of_pointers) {
  ++buffer.version;
  buffer.may_hold_new_pointers |= may_be_of_pointers;
}

}  // namespace

Session::Session(Recording& recording, int socket) : recording_(recording), socket_(socket) {
  if (recording.memory == nullptr) {
    device_ = watched_gpu(socket);
    return;
  }
  auto played = std::make_unique<PlayedGpu>(recording.gpu, *recording.memory, recording.computing,
                                            recording.host);
  played_ = played.get();
  device_ = std::move(played);
}

bool Session::answer_next() {
  std::optional<Message> in = Message::receive_from(socket_);
  if (!in) return false;
  Message out;
  const auto request = in->take<Request>();
  Status status = answer(request, *in, out);
  // As on a GPU, a kernel's fault shows in the next call that waits for it.
  const bool waits =
      trace::is_one_of(request, Request::copy, Request::synchronize, Request::await_event);
  if (played_ != nullptr && waits && status == Status::ok && played_->runner().take_fault())
    status = Status::kernel_fault;
  return Message::of(status, played_ == nullptr ? "" : played_->runner().take_output(), out)
      .send_to(socket_);
}

Session::Status Session::answer(Request request, Message& in, Message& out) {
  StepLog& steps = recording_.steps;
  switch (request) {
    case Request::add_module: {
      std::vector<std::string_view> images;
      for (auto left = in.take<uint64_t>(); left > 0 && !in.is_used_up(); --left)
        images.push_back(in.take_text());
      out.add(recording_.code.add_module(images));
      break;
    }
    case Request::find_kernel: return find_kernel(in, out);
    case Request::allocate: return allocate(in, out);
    case Request::release:
      if (const BufferPointer buffer = buffers_.remove(in.take<uint64_t>()))
        device_->release(*buffer);
      break;
    case Request::copy: return copy(in);
    case Request::fill: return fill(in);
    case Request::launch: return launch(in);
    case Request::add_stream:
    case Request::record_event:
    case Request::await_event: {
      const auto stream = in.take<uint64_t>();
      if (request == Request::add_stream) steps.add_stream(stream, in.take<int>());
      if (request == Request::record_event) steps.record_event(stream, in.take<uint64_t>());
      if (request == Request::await_event) steps.await_event(stream, in.take<uint64_t>());
      break;
    }
    case Request::synchronize: steps.synchronize(in.take<uint64_t>()); break;
    case Request::not_covered: ++recording_.uncovered_calls[std::string(in.take_text())]; break;
    case Request::kernel_time: {
      const std::string name(in.take_text());
      steps.add_time(name, static_cast<double>(in.take<uint64_t>()) / 1e3);
      break;
    }
    default: return played_ == nullptr ? Status::invalid_value : answer_as_gpu(request, in, out);
  }
  return Status::ok;
}

Session::Status Session::answer_as_gpu(Request request, Message& in, Message& out) {
  switch (request) {
    case Request::describe_gpu:
      out = Message::of(played_->facts(), recording_.memory->path());
      break;
    case Request::use_memory: recording_.memory->start_at(in.take<uint64_t>()); break;
    case Request::free_memory: out.add(played_->free_bytes()); break;
    case Request::find_variable: {
      const auto module = in.take<uint32_t>();
      const std::string name(in.take_text());
      Unit* unit = recording_.code.unit_with_variable(module, name);
      const BufferPointer buffer = unit == nullptr ? nullptr : variable(*unit, name);
      if (buffer == nullptr) return Status::invalid_value;
      buffer->is_host_visible |= in.take<bool>();
      out.add(buffer->address);
      break;
    }
    case Request::occupancy: {
      const Launch own = launch_of(in.take<protocol::LaunchShape>());
      OccupancyQuery query = query_of(own);
      query.grid.reset();
      const Occupancy found = occupancy(recording_.gpu.arch, recording_.gpu.layout, query);
      const auto clusters =
          static_cast<int>(found.resident_blocks.value_or(0) / own.options.cluster_blocks);
      out.add(found.launchable() ? std::array{found.blocks_per_sm.value_or(0), clusters}
                                 : std::array{0, 0});
      break;
    }
    case Request::stage: {
      const auto address = in.take<uint64_t>();
      const auto bytes = in.take<uint64_t>();
      const BufferPointer buffer = buffer_holding(address, bytes);
      if (buffer == nullptr) return Status::invalid_value;
      out.add(played_->stage(*buffer, bytes));
      break;
    }
    case Request::add_texture: {
      const std::optional<uint64_t> handle =
          played_->add_texture(in.take<protocol::TextureFacts>());
      out.add(handle.value_or(0));
      return handle ? Status::ok : Status::invalid_value;
    }
    default: return Status::invalid_value;
  }
  return Status::ok;
}

Session::Status Session::find_kernel(Message& in, Message& out) {
  const auto module = in.take<uint32_t>();
  const std::string name(in.take_text());
  std::optional<Resources> known;
  if (!in.is_used_up()) {
    const auto facts = in.take<protocol::KernelFacts>();
    known = {facts.registers, facts.static_shared_bytes};
  }
  const uint32_t number = recording_.code.add_kernel(module, name, known);
  const Kernel& kernel = recording_.code.kernel(number);
  if (!kernel.program && played_ != nullptr) {
    add_new(recording_.warnings, {text("{} was not recorded: {}. Build with -arch=sm_XX, which "
                                       "keeps the PTX, or record on a GPU.",
                                       kernel.plain_name, kernel.why_no_code)});
    return Status::no_code;
  }
  protocol::KernelFacts facts = {number, kernel.resources.registers.value_or(0),
                                 static_cast<int>(kernel.resources.static_shared_bytes),
                                 static_cast<int>(kernel.stack_bytes)};
  const Architecture& arch = recording_.gpu.arch;
  facts.most_threads =
      static_cast<int>(kernel.resources.max_threads.value_or(arch.max_threads_per_block));
  while (facts.most_threads > arch.warp_threads &&
         fit_blocks(arch, needs_of({{}, Shape{facts.most_threads}, kernel.resources})).blocks == 0)
    facts.most_threads -= arch.warp_threads;
  facts.ptx_architecture = kernel.program ? kernel.unit->architecture : 0;
  if (const std::optional<Shape> cluster = kernel.program ? kernel.program->cluster : std::nullopt)
    facts.cluster = {static_cast<int>(cluster->x), static_cast<int>(cluster->y),
                     static_cast<int>(cluster->z)};
  out.add(facts);
  for (size_t i = 0; kernel.program && i < kernel.program->functions[0].parameters.size(); ++i) {
    const trace::Slot& slot = kernel.program->functions[0].parameters[i];
    out.add(
        protocol::Parameter{static_cast<uint32_t>(slot.offset), static_cast<uint32_t>(slot.bytes)});
  }
  return Status::ok;
}

BufferPointer Session::variable(Unit& unit, const std::string& name) {
  const auto declared = unit.outline.variables.find(name);
  if (declared == unit.outline.variables.end()) return nullptr;
  BufferPointer buffer = unit.variables[name];
  if (buffer == nullptr)
    buffer = unit.variables[name] = device_->place_variable(unit, declared->second);
  if (buffer != nullptr && buffer->id == 0) buffers_.add(buffer);
  return buffer;
}

Session::Status Session::allocate(Message& in, Message& out) {
  const auto bytes = in.take<uint64_t>();
  const auto residence = in.take<protocol::Residence>();
  const bool is_host_visible = residence != protocol::Residence::device;
  if (played_ != nullptr && !is_host_visible && bytes > played_->free_bytes())
    return Status::out_of_memory;
  const BufferPointer buffer = device_->allocate(bytes, in.take<uint64_t>());
  if (buffer == nullptr) return Status::out_of_memory;
  buffer->is_host_visible = is_host_visible;
  if (residence == protocol::Residence::managed)
    add_new(
        recording_.warnings,
        {"The program uses managed memory, and the time that its pages take to move is left out."});
  buffer->is_on_host = residence == protocol::Residence::host;
  buffers_.add(buffer);
  out.add(buffer->address);
  return Status::ok;
}

BufferPointer Session::buffer_holding(uint64_t address, uint64_t bytes) const {
  BufferPointer buffer = buffers_.around(address);
  return buffer != nullptr && bytes <= buffer->bytes - (address - buffer->address) ? buffer
                                                                                   : nullptr;
}

void Session::note_host_read(const Buffer& buffer) {
  if (buffer.is_uncomputed && played_ != nullptr && recording_.uncomputed_reads++ == 0)
    recording_.launches_before_uncomputed_read = recording_.steps.launches();
}

Session::Status Session::copy(Message& in) {
  const auto stream = in.take<uint64_t>();
  const auto rows = in.take<protocol::Copy>();
  const bool is_from_host = rows.from.address == 0 || rows.is_staged;
  const BufferPointer to = buffer_holding(rows.to.address, rows.span_of(rows.to));
  const BufferPointer from =
      is_from_host ? nullptr : buffer_holding(rows.from.address, rows.span_of(rows.from));
  // A real GPU has memory that was never seen to be allocated, such as its variables.
  if (played_ != nullptr &&
      ((to == nullptr && rows.to.address != 0) || (from == nullptr && !is_from_host)))
    return Status::invalid_value;
  device_->copy(rows, to, from);
  const Direction direction = is_from_host           ? Direction::to_device
                              : rows.to.address == 0 ? Direction::to_host
                                                     : Direction::on_device;
  recording_.steps.add_copy(stream,
                            is_from_host           ? "upload"
                            : rows.to.address == 0 ? "download"
                                                   : "copy",
                            direction, rows.bytes());
  if (to != nullptr) note_write(*to, true);
  if (to == nullptr && from != nullptr) note_host_read(*from);
  std::vector<BufferPointer> used = {to, from};
  std::erase_if(used, [&](const BufferPointer& buffer) {
    return buffer == nullptr || 2 * rows.bytes() < buffer->bytes;
  });
  buffers_.use(used);
  return Status::ok;
}

Session::Status Session::fill(Message& in) {
  const auto stream = in.take<uint64_t>();
  const auto rows = in.take<protocol::Copy>();
  const BufferPointer to = buffer_holding(rows.to.address, rows.span_of(rows.to));
  if (to == nullptr && played_ != nullptr) return Status::invalid_value;
  // It only writes, so it costs what a copy of half as much does.
  recording_.steps.add_copy(stream, "fill", Direction::on_device, (rows.bytes() + 1) / 2);
  if (to == nullptr) return Status::ok;
  device_->fill(rows, to, in.take<uint8_t>());
  note_write(*to, false);
  if (2 * rows.bytes() >= to->bytes) buffers_.use({to});
  return Status::ok;
}

Launch Session::launch_of(const protocol::LaunchShape& shape) {
  const Kernel& kernel = recording_.code.kernel(shape.kernel);
  Shape cluster = shape.cluster[0] == 0 ? Shape{} : shape_of(shape.cluster);
  if (kernel.program) cluster = kernel.program->cluster.value_or(cluster);
  return {shape_of(shape.grid),
          shape_of(shape.block),
          kernel.resources,
          {static_cast<int64_t>(shape.dynamic_shared_bytes),
           shape.carveout_pct < 0 ? std::nullopt : std::optional(shape.carveout_pct),
           static_cast<int>(std::max<int64_t>(cluster.count(), 1)), shape.is_cooperative,
           static_cast<int>(std::max<int64_t>(cluster.y, 1)),
           static_cast<int>(std::max<int64_t>(cluster.z, 1))}};
}

Session::Status Session::launch(Message& in) {
  const auto stream = in.take<uint64_t>();
  const auto shape = in.take<protocol::LaunchShape>();
  const auto is_in_graph = in.take<bool>();
  Kernel& kernel = recording_.code.kernel(shape.kernel);
  const Launch own = launch_of(shape);
  const Gpu& gpu = recording_.gpu;
  const auto is_zero = [](uint32_t side) { return side == 0; };
  if (std::ranges::any_of(shape.grid, is_zero) || std::ranges::any_of(shape.block, is_zero))
    return Status::invalid_configuration;
  if (const Occupancy placed = occupancy(gpu.arch, gpu.layout, query_of(own));
      !placed.launchable()) {
    add_new(recording_.warnings,
            {text("A launch of {} was refused, as a real {} would refuse it. {}", kernel.plain_name,
                  gpu.name, refusal_words({gpu, own}))});
    return status_for(placed.violations.front().rule);
  }
  const BufferReader read = [&](const BufferPointer& buffer) { return device_->read(buffer); };
  BoundLaunch bound = bind_launch(
      kernel, own, std::string(in.take_text()),
      {buffers_, device_->textures,
       [&](Unit& unit, const std::string& name) { return variable(unit, name); }, read});
  std::vector<BufferPointer> seen_by_host;
  for (const BoundBuffer& one : bound.buffers) {
    if (one.use.writes && one.buffer->is_host_visible) seen_by_host.push_back(one.buffer);
  }
  if (!recording_.steps.is_full())
    recording_.steps.add_launch(stream, kernel.mangled_name,
                                recording_.files.add(bound, buffers_, read), is_in_graph);
  for (const BoundBuffer& one : bound.buffers) {
    if (one.use.writes)
      note_write(*one.buffer, bound.uses == nullptr || bound.uses->may_store_pointers);
  }
  device_->launch(std::move(bound));
  for (const BufferPointer& buffer : seen_by_host) note_host_read(*buffer);
  return Status::ok;
}

}  // namespace wavecast::internal::recording
