FROM rust:1.100 AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock build.rs ./
COPY proto proto
COPY src src
RUN cargo rustc --release --locked --bin classnet -- -C target-feature=+crt-static

FROM scratch
COPY --from=build /src/target/release/classnet /classnet
USER 65532:65532
ENTRYPOINT ["/classnet"]
CMD ["serve"]
