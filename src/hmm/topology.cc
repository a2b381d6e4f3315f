#include "hmm/topology.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace doppio::hmm {
namespace {

void CheckTransitions(const Hmm& hmm, int32_t index) {
  const HmmState& state = hmm[index];
  std::set<int32_t> seen;
  for (const auto& [next, probability] : state.transitions) {
    if (next < 0 || next >= std::ssize(hmm)) Fail("HMM state {} leads to state {}, which does not exist", index, next);
    if (!seen.insert(next).second) Fail("HMM state {} has two transitions to state {}", index, next);
    if (!(probability > 0) || !std::isfinite(probability)) {
      Fail("HMM state {} has a transition of probability {}; it must be positive", index, probability);
    }
    if (next == index && !state.emits()) Fail("HMM state {} has a self-loop but no pdf class", index);
  }
  seen.erase(index);
  if (seen.empty()) Fail("HMM state {} has no way out", index);
}

void CheckHmm(const Hmm& hmm) {
  if (hmm.size() < 2 || hmm.back().emits() || !hmm.back().transitions.empty()) {
    Fail("an HMM needs at least two states, the last with no pdf class and no transitions");
  }
  std::set<int32_t> classes;
  for (int32_t index = 0; index < std::ssize(hmm); ++index) {
    const HmmState& state = hmm[index];
    if (index + 1 < std::ssize(hmm)) CheckTransitions(hmm, index);
    if (state.emits()) classes.insert({state.forward_class, state.self_loop_class});
    if (!state.emits() && state.self_loop_class != kNoPdfClass) {
      Fail("HMM state {} has a pdf class for its self-loop, but no forward one", index);
    }
  }
  if (classes.empty() || *classes.begin() != 0 || *classes.rbegin() != std::ssize(classes) - 1) {
    Fail("the pdf classes of an HMM must be numbered from 0 without gaps");
  }
}

HmmState ReadTextState(Reader& in) {
  HmmState state;
  if (in.Accept("<PdfClass>")) {
    state.forward_class = state.self_loop_class = in.ReadInt();
  } else if (in.Accept("<ForwardPdfClass>")) {
    state.forward_class = in.ReadInt();
    state.self_loop_class = ReadField<int32_t>(in, "<SelfLoopPdfClass>");
  }
  while (in.Accept("<Transition>")) {
    const int32_t next = in.ReadInt();
    state.transitions.emplace_back(next, in.ReadFloat());
  }
  in.Expect("</State>");
  return state;
}

void ReadText(Reader& in, Topology& topology) {
  while (in.Accept("<TopologyEntry>")) {
    in.Expect("<ForPhones>");
    std::vector<int32_t> phones;
    while (!in.Accept("</ForPhones>")) phones.push_back(in.ReadInt());
    Hmm hmm;
    while (in.Accept("<State>")) {
      const int32_t index = in.ReadInt();
      if (index != std::ssize(hmm)) Fail("expected HMM state {}, found state {}", hmm.size(), index);
      hmm.push_back(ReadTextState(in));
    }
    in.Expect("</TopologyEntry>");
    topology.Add(phones, std::move(hmm));
  }
}

Hmm ReadBinaryHmm(Reader& in, bool plain) {
  Hmm hmm;
  for (int32_t states = in.ReadInt(); states > 0; --states) {
    HmmState& state = hmm.emplace_back();
    state.forward_class = in.ReadInt();
    state.self_loop_class = plain ? state.forward_class : in.ReadInt();
    for (int32_t transitions = in.ReadInt(); transitions > 0; --transitions) {
      const int32_t next = in.ReadInt();
      state.transitions.emplace_back(next, in.ReadFloat());
    }
  }
  return hmm;
}

void ReadBinary(Reader& in, Topology& topology) {
  const std::vector<int32_t> phones = in.ReadIntList();
  const std::vector<int32_t> entry_of_phone = in.ReadIntList();
  int32_t entries = in.ReadInt();
  const bool plain = entries != -1;
  if (!plain) entries = in.ReadInt();
  for (int32_t entry = 0; entry < entries; ++entry) {
    std::vector<int32_t> users;
    for (int32_t phone = 0; phone < std::ssize(entry_of_phone); ++phone) {
      if (entry_of_phone[phone] == entry) users.push_back(phone);
    }
    topology.Add(users, ReadBinaryHmm(in, plain));
  }
  if (topology.phones() != phones) Fail("the topology is damaged: its two lists of phones disagree");
}

void WriteTextState(Writer& out, const HmmState& state, bool plain) {
  if (state.emits() && plain) {
    WriteField(out, "<PdfClass>", state.forward_class);
  } else if (state.emits()) {
    WriteField(out, "<ForwardPdfClass>", state.forward_class);
    WriteField(out, "<SelfLoopPdfClass>", state.self_loop_class);
  }
  for (const auto& [next, probability] : state.transitions) {
    WriteField(out, "<Transition>", next);
    out.WriteFloat(probability);
  }
  out.WriteToken("</State>");
  out.EndLine();
}

void WriteTextEntry(Writer& out, const std::vector<int32_t>& phones, const Hmm& hmm, bool plain) {
  out.WriteRaw("<TopologyEntry> \n<ForPhones> \n" + Join(phones, " ") + " \n</ForPhones> \n");
  for (int32_t index = 0; index < std::ssize(hmm); ++index) {
    WriteField(out, "<State>", index);
    WriteTextState(out, hmm[index], plain);
  }
  out.WriteRaw("</TopologyEntry> \n");
}

void WriteBinaryHmm(Writer& out, const Hmm& hmm, bool plain) {
  out.WriteInt(static_cast<int32_t>(hmm.size()));
  for (const HmmState& state : hmm) {
    out.WriteInt(state.forward_class);
    if (!plain) out.WriteInt(state.self_loop_class);
    out.WriteInt(static_cast<int32_t>(state.transitions.size()));
    for (const auto& [next, probability] : state.transitions) {
      out.WriteInt(next);
      out.WriteFloat(probability);
    }
  }
}

}  // namespace

Topology Topology::Chain(const std::vector<int32_t>& phones) {
  Topology topology;
  topology.Add(phones, {{0, 1, {{0, 0.5F}, {1, 0.5F}}}, {}});
  return topology;
}

void Topology::Add(const std::vector<int32_t>& phones, Hmm hmm) {
  if (phones.empty()) Fail("a topology entry has no phones");
  WithContext(fmt::format("topology of phone {}", phones.front()), [&] { CheckHmm(hmm); });
  for (const int32_t phone : phones) {
    if (phone < 1 || phone > kMaxPhone) Fail("the topology lists phone {}; phones go from 1 to {}", phone, kMaxPhone);
    if (Has(phone)) Fail("the topology lists phone {} twice", phone);
    if (phone >= std::ssize(entry_of_phone_)) entry_of_phone_.resize(phone + 1, -1);
    entry_of_phone_[phone] = static_cast<int32_t>(entries_.size());
    phones_.push_back(phone);
  }
  std::sort(phones_.begin(), phones_.end());
  entries_.push_back(std::move(hmm));
}

bool Topology::Has(int32_t phone) const {
  return phone > 0 && phone < std::ssize(entry_of_phone_) && entry_of_phone_[phone] >= 0;
}

const Hmm& Topology::HmmOf(int32_t phone) const {
  if (!Has(phone)) Fail("phone {} is not in the topology, which has {} phones", phone, phones_.size());
  return entries_[entry_of_phone_[phone]];
}

int32_t Topology::NumPdfClasses(int32_t phone) const {
  int32_t last = 0;
  for (const HmmState& state : HmmOf(phone)) last = std::max({last, state.forward_class, state.self_loop_class});
  return last + 1;
}

bool Topology::IsPlain() const {
  for (const Hmm& hmm : entries_) {
    for (const HmmState& state : hmm) {
      if (state.forward_class != state.self_loop_class) return false;
    }
  }
  return true;
}

std::vector<int32_t> Topology::PhonesOf(int32_t entry) const {
  std::vector<int32_t> users = phones_;
  std::erase_if(users, [&](int32_t phone) { return entry_of_phone_[phone] != entry; });
  return users;
}

void Read(Reader& in, Topology& topology) {
  topology = {};
  in.Expect("<Topology>");
  in.binary() ? ReadBinary(in, topology) : ReadText(in, topology);
  in.Expect("</Topology>");
  if (topology.phones().empty()) Fail("the topology is empty");
}

void Write(Writer& out, const Topology& topology) {
  const bool plain = topology.IsPlain();
  const auto entries = static_cast<int32_t>(topology.entries_.size());
  out.WriteToken("<Topology>");
  out.EndLine();
  if (out.binary()) {
    out.WriteIntList(topology.phones_);
    out.WriteIntList(topology.entry_of_phone_);
    if (!plain) out.WriteInt(-1);
    out.WriteInt(entries);
    for (const Hmm& hmm : topology.entries_) WriteBinaryHmm(out, hmm, plain);
  } else {
    for (int32_t i = 0; i < entries; ++i) WriteTextEntry(out, topology.PhonesOf(i), topology.entries_[i], plain);
  }
  out.WriteToken("</Topology>");
  out.EndLine();
}

}  // namespace doppio::hmm
