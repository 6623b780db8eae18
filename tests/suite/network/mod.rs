//! A server's world and a client's, over a bad link.

mod basics;
mod budget;
mod identity;
mod motion;
mod news;
mod pair;
mod storm;
