"""The README's charts: P-256 operations a second on one core, in batches, as SVG."""

from html import escape

from bench.results import PEERS, Results

GROUPS = [
    ("Verify, known key", "batch_verify_table", "verify"),
    ("Sign", "batch_sign", "sign"),
    ("Verify, new key", "batch_verify_new", "verify"),
    ("ECDH", "batch_ecdh", "ecdh"),
]
NEEDS = {"vector": "AVX-512 IFMA", "avx2": "AVX2"}
COLOURS = {"Pathseal": "#0969da", "Intel crypto_mb": "#8c959f", "OpenSSL": "#c4cbd3"}
WIDTH, LEFT, LONGEST, ROW = 760, 140, 440, 20


def draw(results: Results) -> str:
    """Raises KeyError if a figure is missing. crypto_mb runs only beside the vector back end."""
    peers = ["crypto_mb", "openssl"] if results.backend == "vector" else ["openssl"]
    groups = {
        title: {"Pathseal": 1e9 / results.ns(f"P-256/{ours}/{results.backend}")}
        | {PEERS[p]: 1e9 / results.ns(f"P-256/{theirs}/{p}") for p in peers}
        for title, ours, theirs in GROUPS
    }
    scale = LONGEST / max(rate for bars in groups.values() for rate in bars.values())
    title = f"{NEEDS[results.backend]}: P-256 operations a second on one core of {results.cpu}"
    parts = [f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>']
    y = 44
    for name, bars in groups.items():
        parts.append(f'<text x="12" y="{y + 13}">{name}</text>')
        for who, rate in bars.items():
            length = round(rate * scale)
            parts += [
                f'<rect x="{LEFT}" y="{y}" width="{length}" height="16" fill="{COLOURS[who]}"/>',
                f'<text x="{LEFT + length + 6}" y="{y + 13}">{round(rate, -3):,.0f} {who}</text>',
            ]
            y += ROW
        y += ROW // 2
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="#fff"/>', *parts, "</svg>\n"])
