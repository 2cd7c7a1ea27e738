// The 3D view of a study. In place of arrows, each strong region leaves a trail through the conditions.

class StudyView extends View {
  drawArrows(stage) {
    const { section, chosen, site, at } = this, { pen, ink, soft, paper } = stage;
    const numbers = chosen.size ? [site] : section.leading;
    if (!numbers.length) return [];
    const structures = section.conditions.map((_, condition) => this.project(condition, stage));
    return numbers.map((number) => {
      const { loci, gene } = section.arrows[number], middle = (spots) => mean(loci.map((locus) => spots[locus]));
      const stops = structures.map(middle), spot = middle(this.spots), behind = [...stops.slice(0, Math.ceil(at)), spot];
      const stroke = (places, style) => {
        Object.assign(pen, { lineJoin: "round", lineCap: "round", ...style }).beginPath();
        for (const [x, y] of places) pen.lineTo(x, y);
        pen.stroke();
      };
      pen.setLineDash([1, 3]);
      stroke([spot, ...stops.slice(Math.ceil(at))], { strokeStyle: soft, lineWidth: 1 });
      pen.setLineDash([]);
      stroke(behind, { strokeStyle: paper, lineWidth: 4 });
      stroke(behind, { strokeStyle: ink, lineWidth: 1.6 });
      behind.forEach(([x, y], k) => {
        const isNow = k === behind.length - 1;
        Object.assign(pen, { fillStyle: isNow ? ink : this.colours[k], strokeStyle: isNow ? paper : ink, lineWidth: 1 }).beginPath();
        pen.arc(x, y, isNow ? 4.5 : 3, 0, 2 * Math.PI);
        pen.fill();
        pen.stroke();
      });
      return { text: String(number), gene, spot, avoid: stops };
    });
  }
}
