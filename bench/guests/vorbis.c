/* Two seconds of 44.1 kHz stereo: encode once, decode twelve times. */
#include "bench.h"
#include <vorbis/vorbisenc.h>

enum { SAMPLES = 88064, CHUNK = 1024, HEADERS = 3 };
static float sound[2][SAMPLES];
static ogg_packet packets[4096];
static int packet_count;
static uint8_t stream[1 << 20];
static size_t stream_size;

typedef struct {
    vorbis_info info;
    vorbis_comment comment;
    vorbis_dsp_state state;
    vorbis_block block;
} codec;

static void open_codec(codec *c) {
    vorbis_info_init(&c->info);
    vorbis_comment_init(&c->comment);
}

static void close_codec(codec *c) {
    vorbis_block_clear(&c->block);
    vorbis_dsp_clear(&c->state);
    vorbis_comment_clear(&c->comment);
    vorbis_info_clear(&c->info);
}

static void keep(const ogg_packet *packet) {
    packets[packet_count] = *packet;
    packets[packet_count++].packet = memcpy(stream + stream_size, packet->packet, packet->bytes);
    stream_size += packet->bytes;
}

static void encode(void) {
    codec c;
    ogg_packet headers[HEADERS], packet;
    packet_count = stream_size = 0;
    open_codec(&c);
    CHECK(!vorbis_encode_init_vbr(&c.info, 2, 44100, .4f));
    vorbis_analysis_init(&c.state, &c.info);
    vorbis_block_init(&c.state, &c.block);
    vorbis_analysis_headerout(&c.state, &c.comment, &headers[0], &headers[1], &headers[2]);
    for (int i = 0; i < HEADERS; i++) keep(&headers[i]);
    for (int at = 0; at <= SAMPLES; at += CHUNK) {
        if (at < SAMPLES) {
            float **channels = vorbis_analysis_buffer(&c.state, CHUNK);
            for (int i = 0; i < 2; i++) memcpy(channels[i], sound[i] + at, CHUNK * sizeof(float));
        }
        vorbis_analysis_wrote(&c.state, at < SAMPLES ? CHUNK : 0);
        while (vorbis_analysis_blockout(&c.state, &c.block) == 1) {
            vorbis_analysis(&c.block, NULL);
            vorbis_bitrate_addblock(&c.block);
            while (vorbis_bitrate_flushpacket(&c.state, &packet)) keep(&packet);
        }
    }
    close_codec(&c);
}

static uint32_t decode(uint32_t sum) {
    codec c;
    open_codec(&c);
    for (int i = 0; i < HEADERS; i++) {
        CHECK(!vorbis_synthesis_headerin(&c.info, &c.comment, &packets[i]));
    }
    vorbis_synthesis_init(&c.state, &c.info);
    vorbis_block_init(&c.state, &c.block);
    for (int i = HEADERS; i < packet_count; i++) {
        CHECK(!vorbis_synthesis(&c.block, &packets[i]));
        vorbis_synthesis_blockin(&c.state, &c.block);
        float **channels;
        for (int count; (count = vorbis_synthesis_pcmout(&c.state, &channels)) > 0;) {
            sum = sum * 31 + (int)(channels[0][count / 2] * 32767);
            vorbis_synthesis_read(&c.state, count);
        }
    }
    close_codec(&c);
    return sum;
}

static int triangle(int time, int period) {
    int phase = time % period * 4096 / period;
    return (phase < 2048 ? phase : 4096 - phase) - 1024;
}

SETUP {
    for (int channel = 0; channel < 2; channel++) {
        for (int i = 0; i < SAMPLES; i++) {
            int tone = triangle(i, 100 + i / 8000 * 7 + channel) * 8 + triangle(i, 37) * 3;
            int noise = next_random() % (i % 11000 < 600 ? 8000 : 400);
            sound[channel][i] = (tone + noise) / 32768.f;
        }
    }
}

RUN {
    encode();
    uint32_t sum = checksum(0, stream, stream_size);
    for (int i = 0; i < 12; i++) sum = decode(sum);
    return sum;
}
