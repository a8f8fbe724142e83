// A priority queue of nodes that the user owns.
#pragma once

#include <mailwarp/actor/config.hpp>

namespace mailwarp::detail {

/// A `Node` has `precedes`, and the pointers `child`, `sibling` and `before`: the parent of a first child, or
/// the sibling before. All zeros is an empty heap.
template <class Node>
class pairing_heap {
 public:
  [[nodiscard]] MAILWARP_INLINE Node* first() const { return root_; }

  MAILWARP_INLINE void insert(Node* node) {
    node->child = node->sibling = node->before = nullptr;
    root_ = meld(root_, node);
  }

  MAILWARP_INLINE void remove(Node* node) {
    if (node == root_) {
      root_ = nullptr;
    } else {
      (node->before->child == node ? node->before->child : node->before->sibling) = node->sibling;
      if (node->sibling != nullptr) node->sibling->before = node->before;
    }
    // Meld the children in pairs, and then the pairs from last to first.
    Node* pairs = nullptr;
    for (Node* one = node->child; one != nullptr;) {
      Node* const other = one->sibling;
      Node* const rest = other != nullptr ? other->sibling : nullptr;
      Node* const pair = meld(one, other);
      pair->sibling = pairs;
      pairs = pair;
      one = rest;
    }
    while (pairs != nullptr) {
      Node* const rest = pairs->sibling;
      root_ = meld(root_, pairs);
      pairs = rest;
    }
  }

 private:
  MAILWARP_INLINE static Node* meld(Node* one, Node* other) {
    if (one == nullptr || other == nullptr) return one != nullptr ? one : other;
    const bool in_order = one->precedes(*other);
    Node* const top = in_order ? one : other;
    Node* const below = in_order ? other : one;
    below->sibling = top->child;
    below->before = top;
    if (top->child != nullptr) top->child->before = below;
    top->child = below;
    return top;
  }

  Node* root_;
};

}  // namespace mailwarp::detail
